# SPDX-License-Identifier: GPL-3.0-or-later
"""Counts messages that nobody sent, in the scenes that are likeliest to give them."""

import argparse
from typing import Any

from gnuradio import sparseais

RATE = 96e3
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
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    line = "{:24} {:>8} {:>9} {:>9} {:>6}".format
    print(line("scene", "minutes", "sent", "decoded", "false"))
    for name, (scene, minutes) in SCENES.items():
        minutes = 1 if options.quick else minutes
        sent = found = false = 0
        for minute in range(minutes):
            sim = sparseais.simulate(seconds=60, seed=1000 * options.seed + minute, **SHIPS | scene)
            score = sim.score(sparseais.receive(sim.samples, RATE))
            sent, found, false = sent + score.sent, found + score.found, false + score.false
        print(line(name, minutes, sent, found, false), flush=True)


if __name__ == "__main__":
    main()
