# SPDX-License-Identifier: GPL-3.0-or-later
"""Searching by shelves, and bounding an archive."""

import random
import shutil
import sqlite3
import time
from contextlib import closing
from functools import cache, partial

import pytest
from gnuradio.sparseais.archive import Archive, ArchiveWriter, Keep, Selection, layout
from gnuradio.sparseais.archive.background import BackgroundWriter
from gnuradio.sparseais.archive.keep import parse_keep
from gnuradio.sparseais.archive.selection import EVERYTHING
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.sparse import Code, encode
from support.codes import bursts, format_1_archive, wait_until

COUNT = 14_000
DAY = 86_400
NOW = time.time()


@cache
def data():
    return encode(bursts()[0]).data


def codes(count=COUNT, days=10):
    """Evenly over the last so many days, from 40 ships. `toa_s` numbers them."""
    step = days * DAY / count
    return [
        Code(data(), None, "AB"[k % 2], k, NOW - (count - k - 0.5) * step, k * k % 40 or None)
        for k in range(count)
    ]


def write(path, codes):
    writer = ArchiveWriter(path)
    writer.append(codes)
    writer.close()
    return path


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return {1: format_1_archive(folder / "1", codes()), 2: write(folder / "2", codes())}


@pytest.fixture(params=[1, 2])
def path(request, originals, tmp_path):
    return shutil.copy(originals[request.param], tmp_path / "a")


def run(path, keep, live=False):
    said = []
    writer = BackgroundWriter(path, None, keep, live, said.append)
    writer.start(None)
    return writer, said


def numbers(path, selection=EVERYTHING):
    with Archive(path) as archive:
        found = [round(record.code.labels[1]) for record in archive.records(selection)]
        assert archive.damage() is None and archive.count(selection) == len(found)
    return found


def bytes_on_disk(path):
    return sum(file.stat().st_size for file in path.parent.iterdir())


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.mark.parametrize("stage", ["as it is", "upgraded", "shelved"])
def test_a_search_finds_what_a_plain_filter_does(path, stage):
    if stage == "upgraded":
        ArchiveWriter(path).close()
    elif stage == "shelved":
        run(path, Keep())[0].stop()
        assert execute(path, "SELECT count(*) FROM shelves") == [(3,)]
        assert not execute(path, "SELECT name FROM sqlite_master WHERE type = 'index'")
    labels, pick = [code.labels for code in codes()], random.Random(1)
    for ships in ((), (), (), (1,), (4, 36), (2,)):
        first = pick.choice([0, 4000, 8100, 12_200, COUNT - 300])
        since, until = labels[first][2], labels[first + 200][2]
        wanted = [k for k in range(first, first + 200) if not ships or labels[k][3] in ships]
        assert numbers(path, Selection(ships, None, since, until)) == wanted
        with Archive(path) as archive:
            span = archive.span(Selection(ships, None, since, until))
        assert span == (range(wanted[0] + 1, wanted[-1] + 2) if wanted else range(0))
    assert numbers(path, Selection([36])) == [k for k in range(COUNT) if labels[k][3] == 36]


def test_bursts_written_after_the_newest_were_deleted_are_found(originals, tmp_path):
    path = shutil.copy(originals[2], tmp_path / "a")
    execute(path, "DELETE FROM bursts WHERE id > 100")
    write(path, [Code(data(), None, "A", -1, NOW + DAY, 99)])
    assert numbers(path, Selection([99])) == numbers(path, Selection(since=NOW)) == [-1]


def test_an_age_deletes_exactly_the_older_bursts_and_frees_their_space(path):
    before = bytes_on_disk(path)
    writer, said = run(path, parse_keep("3d"))
    writer.stop()
    found = numbers(path)
    # A burst is 62 s from the next, and the test may be slow.
    assert found == list(range(found[0], COUNT)) and 0.7 * COUNT <= found[0] < 0.7 * COUNT + 20
    assert bytes_on_disk(path) < 0.4 * before and not said and writer.deleted == found[0]


def test_without_a_clock_age_counts_from_the_runs_start(tmp_path):
    path = write(tmp_path / "a", [Code(data(), None, "A", 1)])
    execute(path, f"UPDATE runs SET started = started - {2 * DAY}")
    write(path, [Code(data(), None, "A", 2)])
    run(path, parse_keep("1d"))[0].stop()
    assert numbers(path) == [2]


def test_a_size_holds_while_it_runs_and_keeps_the_newest(path):
    writer, said = run(path, parse_keep("1.5MB"), live=True)
    try:
        wait_until(lambda: bytes_on_disk(path) <= 1.5e6)
        for k in range(COUNT, COUNT + 4000):
            writer.add(partial(Code, data(), None, "A", k, NOW, 7))
        wait_until(lambda: writer.written == 4000 and bytes_on_disk(path) <= 1.5e6)
    finally:
        writer.stop()
    found = numbers(path)
    assert found == list(range(found[0], COUNT + 4000)) and not said
    assert 1.15e6 < bytes_on_disk(path) <= 1.5e6
    assert len(numbers(path, Selection([7]))) == 4000


def test_an_old_file_that_there_is_no_room_to_rewrite_stops_growing(originals, tmp_path, disk):
    path = shutil.copy(originals[1], tmp_path / "a")
    disk.free = 0
    writer, said = run(path, parse_keep("2MB"))
    writer.stop()
    size = bytes_on_disk(path)
    assert "free space" in said[0] and len(numbers(path)) < COUNT * 0.7
    disk.free = disk.total // 20 + 2_000_000
    write(path, codes(1000))
    assert bytes_on_disk(path) == size


def test_nothing_is_deleted_unasked(path):
    run(path, Keep())[0].stop()
    assert execute(path, "SELECT count(*) FROM bursts") == [(COUNT,)]
    assert execute(path, "PRAGMA user_version") == [(layout.VERSION,)]


@pytest.mark.parametrize(
    ("text", "keep"),
    [
        ("30d", Keep(30 * DAY)),
        (" 1.5 Hours", Keep(5400)),
        ("20GB", Keep(bytes=20e9)),
        ("20g", Keep(bytes=20e9)),
        ("500 MiB, 2w", Keep(14 * DAY, 500 * 2**20)),
    ],
)
def test_limits_as_people_write_them(text, keep):
    assert parse_keep(text) == keep


@pytest.mark.parametrize(
    "text", ["", "30", "6m", "6M", "0d", "-1d", "1,5GB", "1d,2d", "10kB", "1e3d"]
)
def test_a_limit_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError):
        parse_keep(text)
