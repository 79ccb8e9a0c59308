# SPDX-License-Identifier: GPL-3.0-or-later
"""What the benchmarks share."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

COMMAND = [sys.executable, "-c", "from gnuradio.sparseais.cli import main; main()"]

#: Feature, interface, input, time, and the peer's time or a remark.
Row = tuple[str, str, str, str, str]


def cpu_seconds(work: Callable[[], object], runs: int = 2) -> float:
    """Of all threads and child processes; the least of several runs."""

    def clock() -> float:
        return sum(sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))

    def once() -> float:
        start = clock()
        work()
        return clock() - start

    return min(once() for _ in range(runs))


def run_command(*args: object) -> None:
    with open(os.devnull, "wb") as nowhere:
        subprocess.run([*COMMAND, *map(str, args)], stdout=nowhere, stderr=nowhere, check=True)


def print_table(rows: Iterable[Row]) -> None:
    line = "{:26} {:9} {:28} {:>14}  {}".format
    print(line("feature", "interface", "input", "time", "peer, or remark"))
    for row in rows:
        print(line(*row), flush=True)
