# SPDX-License-Identifier: GPL-3.0-or-later
"""Sentences a second through `sparseais decode LOG`, by the wall clock and with start-up."""

import argparse
import gzip
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from gnuradio import sparseais
from timing import COMMAND, Row, cpu_seconds, print_table


def traffic() -> bytes:
    """The real logs in SPARSEAIS_TRAFFIC, or else a simulated harbour's."""
    if folder := os.environ.get("SPARSEAIS_TRAFFIC"):
        return b"".join(
            gzip.decompress(log.read_bytes()) for log in sorted(Path(folder).glob("*.gz"))
        )
    writer, sent = sparseais.NmeaWriter(), sparseais.simulate(seconds=30).sent
    return "".join(f"{line}\n" for s in sent for line in writer.sentences(s.payload)).encode()


def measure(feature: str, count: int, arguments: list[object], remark: str = "") -> Row:
    def run() -> None:
        began = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(list(map(str, arguments)), check=True, **quiet)
        walls.append(time.perf_counter() - began)

    walls: list[float] = []
    cpu = cpu_seconds(run)
    rate = f"{count / min(walls):,.0f}/s"
    return feature, "command", f"{count:,} sentences", rate, f"{count / cpu:,.0f}/s of CPU{remark}"


def rows(folder: Path, sentences: int, peer: str | None) -> Iterator[Row]:
    text = traffic()
    text *= -(-sentences // text.count(b"\n"))
    count, log, packed = text.count(b"\n"), folder / "log.nmea", folder / "log.nmea.gz"
    log.write_bytes(text)
    packed.write_bytes(gzip.compress(text, 1))
    decode = [*COMMAND, "decode"]
    yield measure("to NMEA", count, [*decode, log])
    yield measure("to NMEA, from gzip", count, [*decode, packed])
    yield measure("to JSON", count, [*decode, log, "--json"])
    for feature, mode in (("to NMEA", 1), ("to JSON", 5)) if peer else ():
        arguments = [peer, "-X", "off", "-r", "txt", log, "-o", mode]
        yield measure(feature, count, arguments, ", AIS-catcher")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="smaller inputs")
    parser.add_argument("--peer", help="an AIS-catcher binary")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(rows(Path(folder), 90_000 if options.quick else 450_000, options.peer))


if __name__ == "__main__":
    main()
