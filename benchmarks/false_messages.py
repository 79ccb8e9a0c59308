# SPDX-License-Identifier: GPL-3.0-or-later
"""Counts messages that nobody sent, in the scenes that are likeliest to give them."""

import argparse
from typing import Any

import numpy as np
from gnuradio import sparseais
from peer import side_by_side

SHIPS = {"ships": 0, "load": 1, "h_spread": 0.05, "bt_spread": 0.1, "carrier_spread_hz": 500}
COLLIDE = {"collisions": 1, "fading": 0.3}
SPREAD = {"ebn0_db": 6, "ebn0_span_db": 18}


def under(kind: str, **settings: Any) -> dict[str, Any]:
    return {"interferers": [{"kind": kind, "ebn0_db": 18, **settings}]}


#: The scene, and for how many minutes.
SCENES: dict[str, tuple[dict[str, Any], int]] = {
    "0 to 8 dB, fading": ({"ebn0_db": 0, "ebn0_span_db": 8, "fading": 0.3}, 120),
    "all at 4.5 dB": ({"ebn0_db": 4.5}, 60),
    "pairs, 3 to 33 dB": (COLLIDE | {"ebn0_db": 3, "ebn0_span_db": 30}, 30),
    "three deep, 3 to 33 dB": (
        COLLIDE | {"ebn0_db": 3, "ebn0_span_db": 30, "collision_depth": 3},
        20,
    ),
    "echo 0.8, 3 to 13 dB": ({"echo": 0.8, "ebn0_db": 3, "ebn0_span_db": 10}, 20),
    "far echo, 6 to 24 dB": (SPREAD | {"echo": 0.9, "echo_delay_us": (150, 600)}, 10),
    "voice at 18, 6 to 24 dB": (SPREAD | under("voice"), 20),
    "pager at 18, 6 to 24 dB": (SPREAD | under("pager", rate_hz=9600, deviation_hz=2400), 10),
    "spur at 18, 6 to 24 dB": (SPREAD | under("carrier", deviation_hz=2e3, rate_hz=30), 10),
    "Rayleigh 70 Hz, 12 to 22 dB": ({"rayleigh_hz": 70, "ebn0_db": 12, "ebn0_span_db": 10}, 20),
    "Rayleigh 150 Hz, 15 to 45 dB": ({"rayleigh_hz": 150, "ebn0_db": 15, "ebn0_span_db": 30}, 20),
    "gain steps, 6 to 24 dB": (SPREAD | {"gain_step_db": 25, "gain_steps_per_s": 100}, 10),
    "odd ships at 5 dB": ({"odd_ships": 1, "ebn0_db": 5}, 20),
    "noise": ({"load": 0}, 120),
    "voice alone": (under("voice") | {"load": 0}, 20),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the scenes whose name holds one of these")
    parser.add_argument("--quick", action="store_true", help="a minute of each scene")
    parser.add_argument("--minutes", type=int, help="of each scene, in place of its own")
    parser.add_argument("--peer", help="an AIS-catcher binary")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"{'':30} {'sent':>8}  decoded and false; then the peer's")
    for name, (scene, minutes) in SCENES.items():
        if options.words and not any(word in name for word in options.words):
            continue
        sent, counts = 0, np.zeros((2 if options.peer else 1, 2), int)
        for minute in range(1 if options.quick else options.minutes or minutes):
            sim = sparseais.simulate(seconds=60, seed=1000 * options.seed + minute, **SHIPS | scene)
            scores = side_by_side(sim, sim.samples, options.peer).values()
            sent += len(sim.sent)
            counts += [(score.found, score.false) for score in scores]
        print(f"{name:30} {sent:8}", *(f"{count:8}" for count in counts.flat), flush=True)


if __name__ == "__main__":
    main()
