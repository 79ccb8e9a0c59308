# SPDX-License-Identifier: GPL-3.0-or-later
"""Counts messages that nobody sent, in the scenes that are likeliest to give them."""

import argparse
from typing import Any

import numpy as np
from gnuradio import sparseais
from peer import side_by_side

SHIPS = {"ships": 0, "load": 1, "h_spread": 0.05, "bt_spread": 0.1, "carrier_spread_hz": 500}
COLLIDE = {"collisions": 1, "fading": 0.3}
#: The scene, and for how many minutes.
SCENES: dict[str, tuple[dict[str, Any], int]] = {
    "0 to 8 dB, fading": ({"ebn0_db": 0, "ebn0_span_db": 8, "fading": 0.3}, 120),
    "all at 4.5 dB": ({"ebn0_db": 4.5}, 60),
    "pairs, 3 to 33 dB": (COLLIDE | {"ebn0_db": 3, "ebn0_span_db": 30}, 30),
    "three deep, 3 to 33 dB": (
        COLLIDE | {"ebn0_db": 3, "ebn0_span_db": 30, "collision_depth": 3},
        20,
    ),
    "noise": ({"load": 0}, 120),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a minute of each scene")
    parser.add_argument("--peer", help="an AIS-catcher binary")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"{'':24} {'sent':>8}  decoded and false; then the peer's")
    for name, (scene, minutes) in SCENES.items():
        sent, counts = 0, np.zeros((2 if options.peer else 1, 2), int)
        for minute in range(1 if options.quick else minutes):
            sim = sparseais.simulate(seconds=60, seed=1000 * options.seed + minute, **SHIPS | scene)
            scores = side_by_side(sim, sim.samples, options.peer).values()
            sent += len(sim.sent)
            counts += [(score.found, score.false) for score in scores]
        print(f"{name:24} {sent:8}", *(f"{count:8}" for count in counts.flat), flush=True)


if __name__ == "__main__":
    main()
