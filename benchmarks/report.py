# SPDX-License-Identifier: GPL-3.0-or-later
"""CPU seconds of `sparseais report` by the archive's size, and of `sparseais demo`."""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gnuradio import sparseais
from gnuradio.sparseais.archive import ArchiveWriter
from gnuradio.sparseais.report import write_report
from gnuradio.sparseais.sparse import encode
from timing import Row, cpu_seconds, print_table, run_command


def rows(folder: Path, sizes: list[int]) -> Iterator[Row]:
    sim = sparseais.simulate(300, ships=300, ebn0_db=8, ebn0_span_db=25)
    codes = [encode(burst) for burst in sparseais.receive(sim.samples, 96e3)[:10_000]]
    station = {"latitude": sim.scene.latitude, "longitude": sim.scene.longitude}
    for size in sizes:
        archive, page = folder / f"{size}.sqlite", folder / "page.html"
        writer = ArchiveWriter(archive, station)
        for done in range(0, size, len(codes)):
            writer.append(codes[: size - done])
        writer.close()
        for interface, work in (
            ("command", partial(run_command, "report", archive, "-o", page)),
            ("Python", partial(write_report, archive, page)),
        ):
            cpu = cpu_seconds(work, 1)
            written = f"{page.stat().st_size / 1e6:.1f} MB page"
            yield "report", interface, f"{size:,} bursts", f"{cpu:.1f} s", written
    cpu = cpu_seconds(partial(run_command, "demo", folder / "demo"), 1)
    yield "demo", "command", "", f"{cpu:.1f} s", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    sizes = [1000, 100_000] + [1_000_000] * (not parser.parse_args().quick)
    with tempfile.TemporaryDirectory() as folder:
        print_table(rows(Path(folder), sizes))


if __name__ == "__main__":
    main()
