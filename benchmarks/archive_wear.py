# SPDX-License-Identifier: GPL-3.0-or-later
"""What a live station's archive writes to its disk, and the CPU that it takes.

Simulated bursts reach the block at random times, in real time. Bytes are those that the process
hands to the kernel, closing included. CPU time is less that of a flowgraph which drops the bursts.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import pmt
from gnuradio import gr, pdu, sparseais
from gnuradio.sparseais.archive import ArchiveWriter
from gnuradio.sparseais.reproduce.figures import table
from gnuradio.sparseais.sparse import encode

EARLIER_BURSTS = 20_000


def bytes_written() -> int:
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["wchar"])


def play(sink: Any, port: str, bursts: list[Any], per_minute: float) -> tuple[float, float]:
    """Bytes and CPU seconds, for each burst."""
    top, idle, gaps = gr.top_block(), pdu.pdu_remove(pmt.PMT_T), random.Random(1)
    top.msg_connect(idle, "pdus", sink, port)
    top.start()
    written, cpu_s = bytes_written(), time.process_time()
    for burst in bursts:
        time.sleep(gaps.expovariate(per_minute / 60))
        burst.unix_time = time.time()
        sink._post(pmt.intern(port), burst.to_pdu())
    idle._post(pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1)))
    top.wait()
    return (bytes_written() - written) / len(bursts), (time.process_time() - cpu_s) / len(bursts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-minute", type=float, default=200)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--keep", help="as the command's option")
    parser.add_argument("--archive", type=Path, help="append to this, not to a new archive")
    parser.add_argument("--cpu", action="store_true", help="take twice as long, and time it")
    parser.add_argument("--quick", action="store_const", const=5, dest="seconds")
    options = parser.parse_args()
    made = sparseais.simulate(seconds=10, ebn0_db=20, ships=150, message_types=[1, 18], seed=77)
    heard = sparseais.receive(made.samples, made.scene.sample_rate)
    bursts = random.Random(2).choices(heard, k=round(options.seconds * options.per_minute / 60))
    with tempfile.TemporaryDirectory() as folder:
        path = options.archive or Path(folder, "station.sqlite")
        if not options.archive:
            writer = ArchiveWriter(path)
            writer.append(random.Random(3).choices([*map(encode, heard)], k=EARLIER_BURSTS))
            writer.close()
        sink = sparseais.archive_sink(path, **({"keep": options.keep} if options.keep else {}))
        written, cpu_s = play(sink, "bursts", bursts, options.per_minute)
    rows = [["bytes written", f"{written:,.0f}"]]
    if options.cpu:
        cpu_s -= play(pdu.pdu_remove(pmt.PMT_T), "pdus", bursts, options.per_minute)[1]
        rows.append(["us of CPU", f"{1e6 * cpu_s:.0f}"])
    print(table([f"At {options.per_minute:g} bursts a minute", "A burst"], rows))


if __name__ == "__main__":
    main()
