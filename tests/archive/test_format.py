# SPDX-License-Identifier: GPL-3.0-or-later
"""data/format-N.* are an archive of simulated bursts and what it meant when it was written.

They hold every kind of code. Never write one again: if a test fails, users' archives have broken.
"""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pmt
import pytest
from gnuradio import gr, sparseais
from gnuradio.sparseais.archive import Archive, ArchiveWriter, Selection, layout
from support.codes import bursts, changed, write_archive
from support.lines import burst as bare_pdu
from support.lines import feed

DATA = Path(__file__).parent / "data"
MEASURES = ("snr_db", "freq_offset_hz", "noise_power", "h", "bt", "response_variance")


def check_meaning(path, version):
    """The file's first records are those of the stored archive."""
    stored = DATA / f"format-{version}"
    wanted = [*map(json.loads, stored.with_suffix(".jsonl").read_text().splitlines())]
    arrays = np.load(stored.with_suffix(".npz"))
    with Archive(path) as archive:
        found = list(archive.waveforms())[: len(wanted)]
        assert archive.damage() is None
    for (record, burst), known in zip(found, wanted, strict=True):
        labels = list(record.code.labels[: len(known["labels"])])
        assert (record.mode, labels) == (known["mode"], known["labels"])
        assert (burst.payload.hex(), burst.collided) == (known["payload"], known["collided"])
        measures = np.array(known["measures"], float)
        values = [getattr(burst, name) for name in MEASURES]
        assert values == pytest.approx(measures, rel=1e-6, abs=0, nan_ok=True)
        for name in ("samples", "response"):
            values = arrays[f"{name}{record.id}"]
            limit = 2e-4 * abs(values).max(initial=0)
            np.testing.assert_allclose(getattr(burst, name), values, rtol=0, atol=limit)


def copy_of(version, folder):
    return Path(shutil.copy(DATA / f"format-{version}.sqlite", folder))


def keys_of(pdu):
    return pmt.to_python(pmt.car(pdu))


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_still_means_the_same_and_reading_changes_nothing(tmp_path, version):
    path = copy_of(version, tmp_path)
    path.chmod(0o444)
    before = path.read_bytes()
    check_meaning(path, version)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_format_1_gives_the_station_and_time_as_bursts_now_have_them():
    with Archive(DATA / "format-1.sqlite") as archive:
        assert (archive.version, archive.runs()[0].source) == (1, None)
        (dated,) = archive.records(Selection(since=1e9))
    assert (dated.burst.station, dated.burst.unix_ns) == ("Example", 1_800_014_400_250_000_000)


def test_format_2_still_has_its_runs_and_shelves():
    with Archive(DATA / "format-2.sqlite") as archive:
        assert [run.source for run in archive.runs()] == ["harbour.sigmf-meta", "coast.nmea"]
        ship = archive.record(4094).mmsi
        assert [r.id for r in archive.records(Selection([ship], since=1_800_014_401))] == [4094]


@pytest.mark.parametrize(("version", "runs"), [(1, [1] * 11 + [2] * 2), (2, [1, 1, 1, 2, 2, 3, 3])])
def test_each_format_can_be_appended_to(tmp_path, version, runs):
    path = write_archive(copy_of(version, tmp_path), bursts()[:2])
    check_meaning(path, version)
    with Archive(path) as archive:
        assert archive.version == 2
        assert [record.run for record, _ in archive.waveforms()] == runs


def test_sql_for_format_1_works_on_format_2(tmp_path):
    path = write_archive(copy_of(1, tmp_path), [changed(bursts()[0], unix_time=1.9e9 + 0.5)])
    with closing(sqlite3.connect(path)) as database, database:
        query = "SELECT unix_time, mmsi FROM bursts WHERE unix_time > 1.85e9"
        assert database.execute(query).fetchall() == [(1.9e9 + 0.5, bursts()[0].mmsi)]
        assert database.execute("DELETE FROM bursts WHERE run = 1").rowcount == 11


_KILL_AT_EACH_STATEMENT = """
import itertools, os, shutil, signal, sys
from gnuradio.sparseais.archive import ArchiveWriter, layout
connect, (original, folder) = layout.connect, sys.argv[1:]

def doomed(path, options):
    database = connect(path, options)
    database.execute("PRAGMA cache_size = 1")
    database.set_trace_callback(lambda _: next(left) or os.kill(os.getpid(), signal.SIGKILL))
    return database

for step in itertools.count():
    path = shutil.copy(original, f"{folder}/{step}.sqlite")
    if not os.fork():
        layout.connect, left = doomed, itertools.count(step, -1)
        ArchiveWriter(path).close()
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@pytest.mark.parametrize("original", [DATA / "format-1.sqlite", os.devnull])
def test_a_kill_at_any_statement_of_the_upgrade_loses_nothing(tmp_path, original):
    subprocess.run([sys.executable, "-c", _KILL_AT_EACH_STATEMENT, original, tmp_path], check=True)
    paths = list(tmp_path.glob("*.sqlite"))
    assert len(paths) > 20
    for path in paths:
        if original != os.devnull:
            check_meaning(path, 1)
        with Archive(write_archive(path, bursts()[:1])) as archive:
            assert (archive.version, archive.count()) == (2, 1 if original == os.devnull else 12)


def test_a_journal_left_by_a_kill_is_undone_for_a_reader(tmp_path):
    path = copy_of(1, tmp_path)
    program = """import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("UPDATE bursts SET code = zeroblob(90000)")
os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    check_meaning(path, 1)


def test_every_key_of_a_burst_comes_back(tmp_path):
    labels = {
        **{"channel": "C", "station": "Fyrtårn", "unix_ns": 1_800_014_400_123_456_789},
        **{"toa_sigma_s": 2**-21, "clock_sigma_s": 0.25, "level_dbfs": -31.5},
        **{"sample": 2**40, "slot": 0, "aided": True},
    }
    notes = {"bearing_deg": 1.5, "mirror_bearing_deg": 178.5, "berth": 4, "ok": False, "by": "Ø"}
    heard = changed(bursts()[0], **labels).to_pdu()
    meta = pmt.dict_update(pmt.car(heard), pmt.to_pmt(notes))
    feed(sparseais.archive_sink(tmp_path / "a"), [pmt.cons(meta, pmt.cdr(heard))])
    with Archive(tmp_path / "a") as archive:
        (record,) = archive.records()
    assert record.code.notes == notes
    for pdu in (record.code.burst_pdu(), record.code.to_pdu()):
        assert keys_of(pdu).items() >= (labels | notes).items()
    assert type(record.code).from_pdu(record.code.to_pdu()).labels == record.code.labels


def test_a_message_from_a_log_gains_no_measurement_and_no_channel(tmp_path):
    payload = bursts()[0].payload
    pdu = bare_pdu(payload, own_ship=True, spare_bits=2)
    pdu = pmt.cons(pmt.dict_delete(pmt.car(pdu), pmt.intern("channel")), pmt.cdr(pdu))
    feed(sparseais.archive_sink(tmp_path / "a"), [pdu])
    with Archive(tmp_path / "a") as archive:
        (record,) = archive.records()
    keys = keys_of(record.code.burst_pdu())
    assert (bytes(keys["payload"]), keys["own_ship"], keys["spare_bits"]) == (payload, True, 2)
    invented = {"channel", "snr_db", "level_dbfs", "freq_offset_hz", "noise_power", "h", "bt"}
    assert not (invented | {"aided", "collided"}) & keys.keys()
    assert record.channel is None and record.size < len(payload) + 6


@pytest.mark.parametrize("port", ["bursts", "codes"])
def test_a_copy_keeps_each_runs_station_and_source(tmp_path, port):
    path = copy_of(1, tmp_path)
    for station, source in (({"name": "Pier 4"}, "rtlsdr"), (None, "x.cu8")):
        writer = ArchiveWriter(path, station, source)
        writer.append([sparseais.sparse.encode(burst) for burst in bursts()[:2]])
        writer.close()
    top = gr.top_block()
    replay = sparseais.archive_source(path, samples=True)
    sink = sparseais.archive_sink(tmp_path / "copy", source=str(path))
    top.msg_connect(replay, port, sink, port)
    top.run()
    with Archive(path) as original, Archive(tmp_path / "copy") as copy:
        assert copy.runs() == original.runs() and len(copy.runs()) == 3
        assert [r.run for r in copy.records()] == [r.run for r in original.records()]


def test_the_columns_are_a_codes_labels(tmp_path):
    with closing(sqlite3.connect(write_archive(tmp_path / "a", bursts()[:1]))) as database:
        database.row_factory = sqlite3.Row
        row = dict(database.execute("SELECT * FROM bursts").fetchone())
    _, checksum, run, dictionary, data, *labels = row.values()
    by_name = sparseais.sparse.Code(data, None, **dict(list(row.items())[5:]))
    assert list(by_name.labels) == labels
    assert checksum == layout.burst_checksum(run, dictionary, data, *labels)
