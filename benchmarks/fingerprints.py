# SPDX-License-Identifier: GPL-3.0-or-later
"""Clones and forged fleets that only their radios give away, on simulated transmitters."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.fleets import Air

ALIKE = {"carrier_hz": 30, "h": 0.003, "bt": 0.01, "timing_s": 30e-6}
CASES = {
    "30 ships": Air(),
    "150 ships": Air(ships=150),
    "150 ships, radios much alike": Air(ships=150, **ALIKE),
    "30 ships, identical radios": Air(**dict.fromkeys(ALIKE, 0), levels_db=(20, 20)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1, 10), metavar=("FIRST", "LAST"))
    parser.add_argument("--reports", type=int, default=32)
    options = parser.parse_args()
    for name, case in CASES.items():
        counts: Counter[str] = Counter()
        for seed in range(options.seeds[0], options.seeds[1] + 1):
            air = replace(case, seed=seed, reports=options.reports)
            flagged, forged = air.flagged(), air.forged()
            for kind, mmsis in forged.items():
                counts[kind] += len(mmsis & flagged.get(kind, set()))
                counts[f"all {kind}"] += len(mmsis)
            counts["honest"] += len(set().union(*flagged.values()) - set().union(*forged.values()))
            counts["all honest"] += air.ships - air.clones
        kinds = ("clone", "shared_transmitter", "honest")
        print(f"{name}:", ", ".join(f"{k} {counts[k]} of {counts[f'all {k}']}" for k in kinds))


if __name__ == "__main__":
    main()
