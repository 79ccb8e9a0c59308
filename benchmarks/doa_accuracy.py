# SPDX-License-Identifier: GPL-3.0-or-later
"""How near the estimators come to the bound, and how often they split a pair and count right."""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from gnuradio.sparseais.doa import estimate_doa, simulate_snapshots, stochastic_bound
from gnuradio.sparseais.reproduce.doa.experiments import CLOSE_DEG, kernel
from gnuradio.sparseais.reproduce.doa.peers import root_music
from gnuradio.sparseais.reproduce.figures import table

METHODS = {
    "fast": kernel("fast"),
    "paper": kernel("paper"),
    "root-MUSIC": partial(root_music, sources=2),
}
USUAL = ((-30, 0), (-20, 10))
CASES: dict[str, tuple[float, Any, dict[str, Any]]] = {
    **{f"{snr_db} dB": (snr_db, USUAL, {}) for snr_db in (-5, 0, 10, 30)},
    "coherent": (10, USUAL, {"correlation": 1}),
    "20 and 5 dB": (20, USUAL, {"levels_db": (0, -15)}),
    "one at 60 to 80 degrees": (10, ((-30, 60), (-20, 80)), {}),
    "4 elements": (10, USUAL, {"elements": 4}),
}


def draw(angles: Any, snr_db: float, **scene: Any) -> Any:
    return np.array(
        [simulate_snapshots(pair, snr_db, seed=n, **scene) for n, pair in enumerate(angles)]
    )


def rows(trials: int) -> Iterator[list[str]]:
    rng = np.random.default_rng(1)
    for name, (snr_db, limits, scene) in CASES.items():
        angles = rng.uniform(*limits, (trials, 2))
        blocks = draw(angles, snr_db, **scene)
        levels = 10 ** ((snr_db + np.array(scene.get("levels_db", (0, 0)))) / 20)
        bounds = []
        for pair in angles:
            link = scene.get("correlation", 0) * np.exp(2j * np.pi * rng.random())
            covariance = np.outer(levels, levels) * [[1, link], [link.conjugate(), 1]]
            bounds.append(stochastic_bound(pair, covariance, blocks.shape[1]))
        ratios = [
            np.mean((run(blocks) - angles) ** 2) / np.mean(bounds) for run in METHODS.values()
        ]
        yield [f"RMSE over the bound, {name}", *(f"{np.sqrt(ratio):.2f}" for ratio in ratios)]

    for name, snr_db, correlation in (("10 dB", 10, 0), ("0 dB", 0, 0), ("coherent", 10, 1)):
        blocks = draw([CLOSE_DEG] * trials, snr_db, correlation=correlation)
        split = [np.all(abs(run(blocks) - CLOSE_DEG) < 1.5, axis=1) for run in METHODS.values()]
        yield [f"14 and 17 degrees told apart, {name}", *(f"{np.mean(s):.1%}" for s in split)]

    for name, angles in (
        ("count right, -5 dB", rng.uniform(*USUAL, (trials, 2))),
        ("none found in noise", [()] * 5 * trials),
    ):
        right = [len(e.angles_deg) == len(angles[0]) for e in estimate_doa(draw(angles, -5))]
        yield [name, f"{np.mean(right):.2%}", "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="200 trials, not 2000")
    print(table(["", *METHODS], list(rows(200 if parser.parse_args().quick else 2000))))


if __name__ == "__main__":
    main()
