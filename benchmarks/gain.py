# SPDX-License-Identifier: GPL-3.0-or-later
"""The gain that a mock RTL-SDR finds, beside the best fixed one, at simulated sites."""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.mock_tuner import Tuner
from support.sites import SITES, air_at, followed_gains, messages_at

FOLLOWED_S = 60
# Every step near the one found is tried, and elsewhere one in so many tenths of a dB.
NEAR_DB, SWEEP_STEP_TENTHS = 5, 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--rate", type=int, default=288_000)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tuner", default="R820T", choices=["R820T", "E4000"])
    parser.add_argument("--site", action="append", choices=list(SITES))
    parser.add_argument("--sweep", action="store_true", help="print the count at each gain")
    options = parser.parse_args()
    seconds = 2 if options.quick else options.seconds

    for name in options.site or SITES:
        tuner = Tuner(options.tuner, options.seed)
        scene, air = air_at(SITES[name], options.rate, seconds, options.seed)
        gains = followed_gains(
            tuner, [air] * (3 if options.quick else FOLLOWED_S // seconds), options.rate
        )
        spaced = {step // SWEEP_STEP_TENTHS: step / 10 for step in tuner.steps if step >= 50}
        near = (step / 10 for step in tuner.steps if abs(step / 10 - gains[-1]) < NEAR_DB)
        tried = sorted({*spaced.values(), *near, gains[0]})
        heard = {gain: messages_at(gain, tuner, scene, air) for gain in tried}
        best = max(heard, key=heard.__getitem__)
        changes = np.flatnonzero(np.diff(gains))
        print(
            f"{name:20} found {gains[-1]:4.1f} dB in {changes.max(initial=-1) / 4 + 0.25:4.1f} s: "
            f"{heard[gains[-1]] / heard[best]:6.1%} of {heard[best]} messages at {best:4.1f} dB;"
            f" a fixed {gains[0]:g} dB gives {heard[gains[0]] / heard[best]:.1%}",
            flush=True,
        )
        if options.sweep:
            print("   ", *(f"{gain:g}:{count}" for gain, count in heard.items()))


if __name__ == "__main__":
    main()
