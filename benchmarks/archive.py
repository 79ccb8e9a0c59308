# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing, searching, replaying and exporting archives, training, and `reproduce sparse`.

Times are CPU times of all threads, with the file in the page cache. Commands include start-up.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pmt
from gnuradio import gr, pdu, sparseais
from gnuradio.sparseais.archive import Archive, ArchiveWriter, Selection
from gnuradio.sparseais.reproduce.figures import table
from gnuradio.sparseais.sparse import Code, encode

COMMAND = [sys.executable, "-c", "from gnuradio.sparseais.cli import main; main()"]
BURSTS_PER_S, SHIPS, START, FIRST_MMSI = 36, 500, 1.8e9, 211_000_000
Rows = Iterator[list[str]]


def row(feature: str, interface: str, count: int, work: Callable[[], object]) -> list[str]:
    def clock() -> float:
        return time.process_time() + sum(os.times()[2:4])

    start = clock()
    work()
    seconds = clock() - start
    each = f"{1e6 * seconds / count:.1f}" if count else ""
    return [feature, interface, f"{count:,}" if count else "", f"{seconds:.3f}", each]


def command(*args: object) -> Callable[[], object]:
    words = [*COMMAND, *map(str, args)]
    quiet = subprocess.DEVNULL
    return lambda: subprocess.run(words, stdout=quiet, stderr=quiet, check=True)


def fill(path: Path, bursts: list[Any], count: int) -> None:
    """The same codes over and over, filed under many ships and times."""
    stored, pick = cycle([encode(burst).data for burst in bursts]), random.Random(1).randrange
    labels = {"clock_sigma_s": 0.1, "toa_sigma_s": 4e-7, "level_dbfs": -30.3, "sample": 2**33}
    labels |= {"slot": 1000, "station": "Pier 4"}
    codes = (
        Code(data, None, "AB"[k % 2], at, START + at, FIRST_MMSI + pick(SHIPS), **labels)
        for k, data in enumerate(islice(stored, count))
        for at in [k / BURSTS_PER_S]
    )
    writer = ArchiveWriter(path)
    while batch := list(islice(codes, 4000)):
        writer.append(batch)
    writer.close()


def through(block: Any, pdus: list[Any], count: int) -> None:
    top, idle = gr.top_block(), pdu.pdu_remove(pmt.PMT_T)
    top.msg_connect(idle, "pdus", block, "bursts")
    port = pmt.intern("bursts")
    for message in islice(cycle(pdus), count):
        block._post(port, message)
    idle._post(pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1)))
    top.run()


def streaming_rows(folder: Path, bursts: list[Any], count: int) -> Rows:
    path, pdus = folder / f"{count}.sqlite", [burst.to_pdu() for burst in bursts]
    encoder, sink = sparseais.sparse_encoder(), sparseais.archive_sink(path)
    yield row("encode", "Python", count, lambda: [*map(encode, islice(cycle(bursts), count))])
    yield row("encode", "block", count, lambda: through(encoder, pdus, count))
    yield row("encode and write", "block", count, lambda: through(sink, pdus, count))
    with Archive(path) as archive:
        yield row("read", "Python", count, lambda: sum(1 for r in archive.records() if r.burst))
        yield row("rebuild", "Python", count, lambda: sum(1 for _ in archive.waveforms()))
    yield row("replay", "command", count, command("decode", path))
    yield row("redemodulate", "command", count, command("decode", path, "--redemodulate"))
    yield row("export", "command", count, command("archive", "export", path, folder / str(count)))
    for ending in ("csv", "geojson"):
        export = command("archive", "export", path, folder / f"{count}.{ending}")
        yield row(f"export {ending}", "command", count, export)
    yield row(
        "train, 128 atoms",
        "command",
        count,
        command("train", path, "--atoms", 128, "-o", folder / "a.dict"),
    )


def search_rows(folder: Path, bursts: list[Any], count: int) -> Rows:
    path = folder / "large.sqlite"
    yield row("write codes", "Python", count, lambda: fill(path, bursts, count))

    def find(**selection: Any) -> Callable[[], object]:
        def work() -> object:
            with Archive(path) as archive:
                return [record.burst for record in archive.records(Selection(**selection))]

        return work

    among = f"among {count:,}"
    yield row(f"one MMSI {among}", "Python", count // SHIPS, find(mmsi=[FIRST_MMSI]))
    minute = find(since=START + 600, until=START + 660)
    yield row(f"one minute {among}", "Python", 60 * BURSTS_PER_S, minute)
    one_ship = command("decode", path, "--mmsi", FIRST_MMSI)
    yield row(f"one MMSI {among}", "command", count // SHIPS, one_ship)
    yield row("info", "command", count, command("archive", "info", path))
    yield ["file, bytes a burst", "", f"{count:,}", "", f"{path.stat().st_size / count:.0f} bytes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    made = sparseais.simulate(seconds=30, ebn0_db=20, ships=150, message_types=[1, 18], seed=77)
    bursts = sparseais.receive(made.samples, made.scene.sample_rate)
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        for count in (1000,) if quick else (100, 30_000):
            rows += streaming_rows(folder, bursts, count)
        rows += search_rows(folder, bursts, 50_000 if quick else 1_000_000)
        redo = command("reproduce", "sparse", "-o", folder, "--trials", 1 if quick else 10)
        rows.append(row("reproduce sparse", "command", 0, redo))
    print(table(["Feature", "Interface", "Bursts", "Seconds", "us a burst"], rows))


if __name__ == "__main__":
    main()
