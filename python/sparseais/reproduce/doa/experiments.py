# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's simulations: 10 elements half a wavelength apart, 2 sources, 50 snapshots."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ...doa import estimate_doa, simulate_snapshots, stochastic_bound
from .peers import Angles, Blocks, l1_svd, root_music

ELEMENTS, SOURCES = 10, 2
PAPER_TRIALS = 200
CLOSE_DEG = (14, 17)
INTERVALS_DEG = (2, 4, 6, 8, 10)
STEPS = tuple(round(1.1 + 0.2 * n, 1) for n in range(10))
SNRS_DB = tuple(range(-10, 11, 2))
# Section 4.1 splits three times and stops after eight iterations, which takes 1 degree, not 2.
CLOSE_SETTINGS: dict[str, Any] = {"grid_deg": 8, "least_fission_deg": 1}


class Score(NamedTuple):
    #: Equation 24, in square degrees.
    mse: float
    #: CPU time, scaled to the paper's number of trials.
    seconds: float
    #: The standard error of `mse`; None for a bound, or from one trial.
    mse_error: float | None = None


Method = Callable[[Blocks], Angles]
Curves = dict[str, list[Score]]


@dataclass
class Trials:
    blocks: Blocks
    angles_deg: Angles
    snr_db: float

    def score(self, method: Method) -> Score:
        start = time.process_time()
        found = method(self.blocks)
        seconds = (time.process_time() - start) * PAPER_TRIALS / len(self.blocks)
        squares = np.mean((found - self.angles_deg) ** 2, axis=1)
        error = float(np.std(squares, ddof=1) / np.sqrt(len(squares))) if len(squares) > 1 else None
        return Score(float(np.mean(squares)), seconds, error)

    def bound(self, coherent: bool) -> Score:
        """For coherent sources, averaged over the phase between them."""
        turns = np.exp(2j * np.pi * np.linspace(0, 1, len(self.blocks), endpoint=False)) * coherent
        variances = [
            stochastic_bound(angles, 10 ** (self.snr_db / 10) * np.array([[1, z], [z.conj(), 1]]))
            for angles, z in zip(self.angles_deg, turns, strict=True)
        ]
        return Score(float(np.mean(variances)), 0)


def kernel(method: str, **options: Any) -> Method:
    def run(blocks: Blocks) -> Angles:
        # A method that finds one peak has it count for both sources.
        estimates = estimate_doa(blocks, SOURCES, method=method, **options)
        return np.array([np.resize(estimate.angles_deg, SOURCES) for estimate in estimates])

    return run


def _curves(rows: Iterable[dict[str, Score]]) -> Curves:
    curves: Curves = {}
    for row in rows:
        for name, score in row.items():
            curves.setdefault(name, []).append(score)
    return curves


@dataclass(frozen=True)
class Experiments:
    trials: int = PAPER_TRIALS
    seed: int = 1

    def draw(self, snr_db: float, coherent: bool = False, close: bool = False) -> Trials:
        """Fewer trials are the first of more."""
        rng = np.random.default_rng(self.seed)
        limits = (CLOSE_DEG, CLOSE_DEG) if close else ((-30, 0), (-20, 10))
        batches = [
            (rng.uniform(*limits, (PAPER_TRIALS, SOURCES)), rng.integers(2**63, size=PAPER_TRIALS))
            for _ in range(0, self.trials, PAPER_TRIALS)
        ]
        angles, seeds = (np.concatenate(part)[: self.trials] for part in zip(*batches, strict=True))
        blocks = [
            simulate_snapshots(pair, snr_db, correlation=float(coherent), seed=seed)
            for pair, seed in zip(angles, seeds, strict=True)
        ]
        return Trials(np.array(blocks), angles, snr_db)

    @cached_property
    def close_pair(self) -> dict[str, Any]:
        """Figures 3 to 5: one trial's estimates, with their iterations."""
        block = self.draw(10, close=True).blocks[0]
        return {
            name: estimate_doa(block, SOURCES, method=method, history=True, **CLOSE_SETTINGS)
            for name, method in (("GRDOA", "paper"), ("RSBL", "rsbl"), ("fast", "fast"))
        }

    @cached_property
    def shares_told_apart(self) -> dict[str, float]:
        """How typical that trial is: both angles within half their distance of the truth."""
        trials = self.draw(10, close=True)
        methods: dict[str, Method] = {
            "GRDOA": kernel("paper", **CLOSE_SETTINGS),
            "RSBL": kernel("rsbl", **CLOSE_SETTINGS),
            "fast": kernel("fast"),
            "root-MUSIC": partial(root_music, sources=SOURCES),
        }
        return {
            name: float(np.mean(np.all(abs(method(trials.blocks) - CLOSE_DEG) < 1.5, axis=1)))
            for name, method in methods.items()
        }

    @cached_property
    def by_interval(self) -> dict[int, Curves]:
        """Figures 6 and 7, by SNR."""
        return {snr_db: self._intervals(snr_db) for snr_db in (10, 0)}

    def _intervals(self, snr_db: float) -> Curves:
        trials = self.draw(snr_db)
        methods = {"OGSBI": "ogsbi", "RSBL": "rsbl", "GRDOA": "paper", "fast": "fast"}
        return _curves(
            {name: trials.score(kernel(method, grid_deg=r)) for name, method in methods.items()}
            for r in INTERVALS_DEG
        )

    @cached_property
    def by_step(self) -> Curves:
        """Figures 8 and 9. Below an interval of 10 degrees, most steps allow one fission only."""
        trials = self.draw(10)
        return _curves(
            {
                f"GRDOA, r = {r}°": trials.score(kernel("paper", grid_deg=r, step=step))
                for r in (6, 10)
            }
            for step in STEPS
        )

    def _at_snr(self, snr_db: float, coherent: bool) -> dict[str, Score]:
        trials = self.draw(snr_db, coherent)
        methods: dict[str, Method] = {
            "l1-SVD": partial(l1_svd, sources=SOURCES, noise_power=10 ** (-snr_db / 10)),
            "RSBL": kernel("rsbl", grid_deg=2),
            "GEDOA": kernel("gedoa", grid_deg=20),
            "GRDOA": kernel("paper"),
            "root-MUSIC": partial(root_music, sources=SOURCES),
            "fast": kernel("fast"),
        }
        return {name: trials.score(method) for name, method in methods.items()} | {
            "Bayesian bound": Score(10 ** (-snr_db / 10) / (2 * ELEMENTS), 0),
            "stochastic bound": trials.bound(coherent),
        }

    @cached_property
    def by_snr(self) -> dict[str, Curves]:
        """Figures 10 and 11. The paper does not say how correlated its sources are."""
        return {
            kind: _curves(self._at_snr(snr_db, kind == "coherent") for snr_db in SNRS_DB)
            for kind in ("uncorrelated", "coherent")
        }
