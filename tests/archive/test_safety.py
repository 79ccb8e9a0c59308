# SPDX-License-Identifier: GPL-3.0-or-later
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.archive import Archive, ArchiveWriter, Selection, is_archive
from gnuradio.sparseais.archive.layout import PAGE_BYTES as PAGE
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.sparse import Code, encode
from hypothesis import given
from hypothesis import strategies as st
from support.codes import bursts, changed, unread, write_archive
from support.lines import feed

COUNT = 1200


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    heard = (changed(b, toa_s=k) for k, b in zip(range(COUNT), bursts() * 20, strict=False))
    return write_archive(tmp_path_factory.mktemp("original") / "a", heard)


@pytest.fixture
def path(original, tmp_path):
    return shutil.copy(original, tmp_path / "a")


def contents(path, **selection):
    with Archive(path) as archive:
        found = {(r.code.data, r.code.labels) for r in archive.records(Selection(**selection))}
        return found, archive.damaged


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def start_writer(path, program):
    """Runs `program` with `sink` live in a flowgraph, and `post(n)` to feed it."""
    prologue = f"""
import resource, sys, time, pmt
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from gnuradio import gr, pdu, sparseais
from support.codes import bursts
sink, idle, top = sparseais.archive_sink({str(path)!r}), pdu.pdu_remove(pmt.PMT_T), gr.top_block()
top.msg_connect(idle, "pdus", sink, "bursts")
top.start()
def post(count):
    for burst in (bursts() * 99)[:count]:
        sink._post(pmt.intern("bursts"), burst.to_pdu())
def wait_for(condition):
    while not condition():
        time.sleep(0.01)
"""
    command = [sys.executable, "-uc", prologue + program]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_killed_writer_loses_nothing_committed_and_can_be_read_meanwhile(path):
    before, _ = contents(path)
    program = """
post(5); wait_for(lambda: sink.written == 5); print("kept")
while True:
    post(50); time.sleep(0.01)
"""
    with start_writer(path, program) as writer:
        try:
            assert "kept\n" in iter(writer.stdout.readline, "")
            with Archive(path) as archive:
                while (seen := archive.count()) <= COUNT + 5:
                    time.sleep(0.01)
                assert sum(1 for _ in archive.records()) >= seen
        finally:
            writer.kill()
    after, damaged = contents(path)
    assert before < after and not damaged
    write_archive(path, bursts()[:1])
    with Archive(path) as archive:
        assert archive.count() > seen and len(archive.runs()) == 3


def test_a_full_disk_spoils_nothing_and_writing_resumes(path):
    program = """
resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, -1))
post(900); wait_for(lambda: sink.error)
print(sink.error)
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
wait_for(lambda: sink.written == 900 and not sink.error)
resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, -1))
post(900); wait_for(lambda: sink.error)
top.stop(); top.wait()
print("lost", sink.lost > 0)
"""
    before, _ = contents(path)
    with start_writer(path, program) as writer:
        said = writer.communicate(timeout=120)[0]
    assert "cannot write to the archive" in said and "lost True" in said
    after, damaged = contents(path)
    assert before < after and not damaged
    with Archive(path) as archive:
        assert archive.count() == COUNT + 900


@pytest.mark.parametrize("kind", ["text", "database", "folder"])
def test_what_is_not_an_archive_is_left_alone(tmp_path, kind):
    other = tmp_path / "other"
    if kind == "database":
        execute(other, "CREATE TABLE bursts (id)")
    elif kind == "text":
        other.write_text("a")
    else:
        other.mkdir()
    before = other.is_dir() or other.read_bytes()
    assert not is_archive(other)
    for use in (sparseais.archive_sink, sparseais.archive_source):
        with pytest.raises(InputError, match="not an archive"):
            use(other)
    assert list(tmp_path.iterdir()) == [other] and before == (other.is_dir() or other.read_bytes())


def test_a_later_format_is_refused_untouched(path):
    execute(path, "PRAGMA user_version = 3")
    before = path.read_bytes()
    for use in (Archive, ArchiveWriter):
        with pytest.raises(InputError, match="later"):
            use(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        "code = substr(code, 2)",
        "code = 'text'",
        "code = 7",
        "channel = 'B' || channel",
        "channel = CAST(x'ff' AS TEXT)",
        "toa_s = toa_s + 1e-9",
        "toa_s = 'noon'",
        "mmsi = 1",
        "position_check = x'00'",
        "dictionary = 5",
    ],
)
def test_a_damaged_record_costs_that_record_alone(path, change):
    before, _ = contents(path)
    execute(path, f"UPDATE bursts SET {change} WHERE id = 501")
    after, damaged = contents(path)
    assert after < before and (len(after), damaged) == (COUNT - 1, 1)


def test_a_damaged_page_costs_its_own_records(cli, path):
    before, _ = contents(path)
    data = bytearray(path.read_bytes())
    start = data.index(max(before, key=lambda r: -abs(r[1][1] - 600))[0], len(data) // 2)
    start -= start % PAGE
    data[start : start + PAGE] = bytes(PAGE)
    path.write_bytes(data)
    after, damaged = contents(path)
    assert after < before and len(after) + damaged == COUNT and damaged < 25
    done = cli("decode", path)
    assert done.stdout.count("\n") == len(after) and f"{damaged} records are damaged" in done.stderr
    assert "damaged" in cli("archive", "info", path, "--verify", fails=True).stderr


@pytest.mark.parametrize("lost_bytes", [100, PAGE, PAGE + 1000, 60 * PAGE])
def test_a_copy_that_was_cut_short_gives_what_it_holds_and_guesses_no_count(path, lost_bytes):
    before, _ = contents(path)
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    after, damaged = contents(path)
    assert after < before and len(after) > COUNT - 20 - lost_bytes / 200
    assert damaged <= COUNT - len(after)
    with Archive(path) as archive:
        assert "unknown" in archive.damage()


def test_verifying_notices_a_page_that_hides_records(cli, path):
    data = bytearray(path.read_bytes())
    leaf = next(at for at in range(40 * PAGE, len(data), PAGE) if data[at] == 13)
    # Its count of records.
    data[leaf + 4] -= 2
    path.write_bytes(data)
    said = cli("archive", "info", path, "--verify", fails=True).stderr
    assert f"{COUNT - 2:,} records are intact" in said and "unknown" in said


@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=40))
def test_damage_anywhere_invents_no_record(original, changes):
    data = bytearray(original.read_bytes())
    for place, value in changes:
        # Half of the changes go to the start of a page, where its structure is.
        at = int(place * len(data))
        data[at - at % PAGE + value % 40 if value % 2 else at] = value
    damaged = original.with_name("damaged")
    damaged.write_bytes(data)
    try:
        assert contents(damaged)[0] <= contents(original)[0]
        assert contents(damaged, since=100, until=200)[0] <= contents(original)[0]
    except InputError as error:
        assert "archive" in str(error)


def test_a_damaged_dictionary_costs_no_message(cli, tmp_path):
    path = write_archive(tmp_path / "a", [unread(bursts(35)[0]), *bursts()[:3]])
    execute(path, "UPDATE dictionaries SET atoms = zeroblob(9)")
    done = cli("decode", path, "--redemodulate")
    assert done.stdout.count("\n") == 3 and "1 records are damaged" in done.stderr


def test_deleted_records_are_passed_over(path):
    execute(path, "DELETE FROM bursts WHERE id BETWEEN 3 AND 1100")
    execute(path, "UPDATE bursts SET id = 1 << 50 WHERE id = 1200")
    after, damaged = contents(path)
    assert (len(after), damaged) == (102, 0)


def test_the_sink_keeps_the_station_and_the_locators_notes(tmp_path):
    noted = Code(encode(bursts()[0]).data, None, "B", -0.0, 0, 1, 12.5, 0.25, "mismatch")
    sink = sparseais.archive_sink(tmp_path / "a", {"name": "Pier 4"})
    feed(sink, [noted.burst_pdu(), bursts()[1].to_pdu(), noted.to_pdu()])
    assert (sink.written, sink.rejected, sink.error) == (2, 1, None)
    with Archive(tmp_path / "a") as archive:
        assert [run.station for run in archive.runs()] == [{"name": "Pier 4"}]
        assert [record.notes for record in archive.records()] == [
            {"bearing_deg": 12.5, "bearing_sigma_deg": 0.25, "position_check": "mismatch"},
            {},
        ]


@pytest.mark.parametrize(("count", "dictionaries"), [(3, 0), (40, 1)])
def test_a_dictionary_is_stored_once_several_bursts_gain_by_it(tmp_path, count, dictionaries):
    feed(sparseais.archive_sink(tmp_path / "a"), [unread(b).to_pdu() for b in bursts()[:count]])
    with Archive(tmp_path / "a") as archive:
        assert archive.aggregate("count(DISTINCT dictionary)") == (dictionaries,)
        assert len(list(archive.waveforms())) == count


def test_numpy_values_serve_as_a_station_and_a_selection(tmp_path):
    station = {"latitude": np.float32(54.5), "positions": np.eye(2)}
    ships = np.array([burst.mmsi for burst in bursts()[:2]])
    with Archive(write_archive(tmp_path / "a", bursts()[:5], station=station)) as archive:
        assert archive.runs()[0].station == {"latitude": 54.5, "positions": [[1, 0], [0, 1]]}
        assert archive.count(Selection(ships)) == archive.count(Selection(set(ships))) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda archive: list(archive.records(257_000_001)), "must be a Selection"),
        (lambda archive: archive.count("A"), "must be a Selection"),
        (lambda archive: archive.record(1.5), "whole number"),
        (lambda archive: archive.rebuild(1), "must be a Record"),
        (lambda _: Selection(mmsi="257000001"), "list of whole numbers"),
        (lambda _: Selection(since=5, until=1), "later"),
        (lambda archive: ArchiveWriter(archive.path, "station.toml"), "station must"),
        (lambda archive: ArchiveWriter(archive.path, {"file": Path()}), "station must"),
    ],
)
def test_bad_arguments_are_named(path, call, message):
    with Archive(path) as archive, pytest.raises(InputError, match=message):
        call(archive)
