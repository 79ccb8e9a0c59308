# SPDX-License-Identifier: GPL-3.0-or-later
"""The share of a harbour's messages decoded through carriers, clicks and a neighbour."""

import argparse
import sys
from pathlib import Path

from gnuradio import sparseais
from peer import side_by_side

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.interference import CASES, HARBOUR, Site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="6 seconds of each case, not 40")
    parser.add_argument("--peer", help="an AIS-catcher binary")
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    sim = sparseais.simulate(seconds=6 if options.quick else 40, seed=options.seed, **HARBOUR)
    print(f"{'':44} {'sparseais':>16} {'AIS-catcher':>16}")
    for name, make in CASES.items():
        samples = sim.samples + make(Site(sim, options.seed))
        scores = side_by_side(sim, samples, options.peer).values()
        print(f"{name:44}", *(f"{score.share:7.1%}, {score.false} false" for score in scores))


if __name__ == "__main__":
    main()
