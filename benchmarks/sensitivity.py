# SPDX-License-Identifier: GPL-3.0-or-later
"""The share of messages decoded, against Eb/N0 and in collisions, beside AIS-catcher."""

import argparse
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from gnuradio import sparseais
from peer import side_by_side

SHIPS = {"ships": 0, "h_spread": 0.05, "bt_spread": 0.1, "carrier_spread_hz": 500}
LEVELS_DB = np.arange(2, 12.1, 0.5)
APART_DB = [0, 1.5, 3, 4.5, 6, 8, 10, 15, 20]

#: By receiver, the percentage decoded at each point.
Curves = dict[str, list[float]]


def measure(scenes: list[dict[str, Any]], peer: str | None, seconds: float, seed: int) -> Curves:
    curves: Curves = {}
    false: dict[str, int] = {}
    for number, scene in enumerate(scenes):
        sim = sparseais.simulate(seconds=seconds, seed=1000 * seed + number, **SHIPS, **scene)
        for name, score in side_by_side(sim, sim.samples, peer).items():
            curves.setdefault(name, []).append(100 * score.share)
            false[name] = false.get(name, 0) + score.false
    for name, curve in curves.items():
        print(f"{name:12}", *(f"{share:5.1f}" for share in curve), f"  {false[name]} false")
    return curves


def draw(path: Path, alone: Curves, pairs: Curves) -> None:
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="constrained")
    for axes, xs, curves in ((left, LEVELS_DB, alone), (right, APART_DB, pairs)):
        for name, curve in curves.items():
            axes.plot(xs, curve, ".-", label=name)
        axes.grid(alpha=0.3)
    left.set(title="One burst at a time", xlabel="Eb/N0, dB", ylabel="messages decoded, %")
    right.set(title="Every burst collides", xlabel="difference in level, dB", ylim=(0, 102))
    left.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="4 seconds at each point, not 40")
    parser.add_argument("--peer", help="an AIS-catcher binary")
    parser.add_argument("--plot", type=Path, help="where to draw the curves")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    settings = options.peer, 4 if options.quick else 40, options.seed

    print(f"{'Eb/N0, dB':12}", *(f"{level:5.1f}" for level in LEVELS_DB))
    alone = measure([{"ebn0_db": level} for level in LEVELS_DB], *settings)
    for name, curve in alone.items():
        print(
            f"{name} decodes 90% at {np.interp(90, np.maximum.accumulate(curve), LEVELS_DB):.1f} dB"
        )
    print(f"{'apart, dB':12}", *(f"{apart:5.1f}" for apart in APART_DB))
    collide = {"collisions": 1, "fading": 0.3, "ebn0_db": 35}
    pairs = measure([collide | {"collision_db": apart} for apart in APART_DB], *settings)
    if options.plot:
        draw(options.plot, alone, pairs)


if __name__ == "__main__":
    main()
