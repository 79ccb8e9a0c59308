# SPDX-License-Identifier: GPL-3.0-or-later
"""The bits of news in a known ship's message, by the ship memory's model, in real logs.

With --write, the habits of these logs' ships become the model's. Check them on other logs.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from gnuradio.sparseais.simulation import slotted_log
from gnuradio.sparseais.sparseais_python import _surprises
from numpy.typing import NDArray

COUNTS = Path(__file__).parents[1] / "lib" / "ais" / "memory" / "habit_counts.inc"
HEADER = """\
// SPDX-License-Identifier: GPL-3.0-or-later
// Written by benchmarks/habits.py --write, from the logs
// {logs}.
// A block for each Habit, a row for each situation, and a column for each guess.
"""
#: Of expectation maximisation. The last gains under 0.01 bit.
ROUNDS = 12
#: A long log counts as this many messages, so that no water outweighs the others.
MOST_WEIGHT = 4000
LEAST_MESSAGES = 20

Slotted = list[tuple[bytes, str, int]]


def fit(logs: list[Slotted]) -> NDArray[np.float64]:
    table: NDArray[np.float64] = np.zeros_like(_surprises([])[1])
    for _ in range(ROUNDS):
        tallies = [np.array(_surprises(log, table.tolist())[1]) for log in logs]
        shares = [min(1, MOST_WEIGHT / len(log)) for log in logs]
        table = np.tensordot(shares, tallies, 1)
    return table


def as_source(table: NDArray[np.float64]) -> str:
    def row(counts: NDArray[np.float64]) -> str:
        return "{" + ", ".join(f"{count:.0f}" for count in counts) + "}" if counts.any() else "{}"

    return "".join("{{" + ",\n  ".join(map(row, habit)) + "}},\n" for habit in table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    logs = {path.name.split(".")[0]: slotted_log(path) for path in options.logs}
    table = fit(list(logs.values())) if options.write else None
    if table is not None:
        COUNTS.write_text(HEADER.format(logs=", ".join(logs)) + as_source(table))
    print(f"{'log':12} type  messages  median  nine in ten")
    for name, log in logs.items():
        by_type = defaultdict(list)
        for (payload, _, _), bits in zip(log, _surprises(log, table)[0], strict=True):
            if bits is not None:
                by_type[payload[0] >> 2].append(bits)
        for kind, news in sorted(by_type.items()):
            if len(news) >= LEAST_MESSAGES:
                median, most = np.percentile(news, [50, 90])
                print(f"{name:12} {kind:4} {len(news):9} {median:7.0f} {most:12.0f}")


if __name__ == "__main__":
    main()
