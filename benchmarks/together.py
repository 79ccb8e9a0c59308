# SPDX-License-Identifier: GPL-3.0-or-later
"""What stations hear together, and how many of those messages are wrong.

One ship in eight is strong. The others are equally faint at every station, and are scored.
"""

import argparse
import sys
from pathlib import Path

from gnuradio.sparseais.reproduce.figures import table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.network import faint_network, hearings_of, is_strong, merged, tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a shorter scene")
    parser.add_argument("--seconds", type=float, default=240)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    counts, rows, combined, wrong = (1, 2, 3, 4), [], 0, 0
    for ebn0_db in (0, 1.5, 3):
        seconds = 30 if options.quick else options.seconds
        network = faint_network(max(counts), ebn0_db, seconds=seconds, seed=options.seed)
        faint = [burst for burst in network.sent if not is_strong(burst)]
        hearings, row = hearings_of(network), [f"{ebn0_db:g} dB"]
        for count in counts:
            names = list(network.scenes)[:count]
            messages = merged([each for each in hearings if each.site.name in names])
            row.append(f"{tally(faint, messages)[0]:.0%}")
            combined += sum(message.combined is not None for message in messages)
            wrong += tally(network.sent, messages)[1]
        rows.append(row)
    print(table(["Eb/N0 at each", *(f"{count} stations" for count in counts)], rows))
    print(f"{wrong} wrong or repeated, in {combined:,} messages that the hub decoded")


if __name__ == "__main__":
    main()
