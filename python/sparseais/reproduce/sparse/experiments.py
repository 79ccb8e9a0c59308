# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's experiment: 64 signals of 168 bits, each 0 or 1, in noise at 10 dB."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...sparse import ksvd, omp
from ...sparse.layout import SAMPLES_PER_BIT
from ...sparse.training import PAPER_ATOMS, PAPER_ITERATIONS, PAPER_NONZERO, PAPER_SIGNALS
from ...sparseais_python import modulate

BITS = 168
SNR_DB = 10
SLOT_MS = 26.7
ITERATIONS = range(1, 21)
SIZES = range(5, 51, 5)
SPARSITIES = range(2, 9)

Matrix = NDArray[np.float32]


class Signals(NamedTuple):
    """In columns."""

    bits: NDArray[np.bool_]
    noisy: Matrix


class Coded(NamedTuple):
    signals: Signals
    rebuilt: Matrix

    @property
    def wrong(self) -> NDArray[np.bool_]:
        return np.asarray((self.rebuilt > 0.5) != self.signals.bits)

    def scores(self) -> tuple[float, float, float]:
        rmse = np.sqrt(np.mean(np.square(self.rebuilt - self.signals.noisy)))
        return float(rmse), float(self.wrong.mean()), float(np.mean(~self.wrong.any(axis=0)))


class Outcome(NamedTuple):
    """Means over the trials. `intact` is the share of messages without a wrong bit."""

    milliseconds: float
    rmse: float
    ber: float
    intact: float
    unseen_rmse: float
    unseen_ber: float
    unseen_intact: float


class Study:
    """Each trial has the signals that train its dictionary, and as many that do not."""

    def __init__(self, trials: int, seed: int) -> None:
        self.trials, self.seed = trials, seed
        rng = np.random.default_rng(seed)
        self._signals = [(_draw(rng), _draw(rng)) for _ in range(trials)]
        self._outcomes: dict[tuple[int, int, int], Outcome] = {}
        # The first call loads SciPy, which is no part of the work.
        self.run(0)

    def run(
        self,
        trial: int,
        atoms: int = PAPER_ATOMS,
        nonzero: int = PAPER_NONZERO,
        iterations: int = PAPER_ITERATIONS,
    ) -> tuple[float, Coded, Coded]:
        """The seconds to train and to code the training signals, and both sets rebuilt."""
        seen, unseen = self._signals[trial]
        nonzero = min(nonzero, atoms)
        start = time.thread_time()
        dictionary = ksvd(seen.noisy, atoms, nonzero, iterations, seed=trial, exact=True).dictionary
        codes = omp(dictionary, seen.noisy, nonzero)
        seconds = time.thread_time() - start
        rebuilt = (
            dictionary @ c.toarray() for c in (codes, omp(dictionary, unseen.noisy, nonzero))
        )
        return seconds, Coded(seen, next(rebuilt)), Coded(unseen, next(rebuilt))

    def outcome(
        self,
        atoms: int = PAPER_ATOMS,
        nonzero: int = PAPER_NONZERO,
        iterations: int = PAPER_ITERATIONS,
    ) -> Outcome:
        key = (atoms, nonzero, iterations)
        if key not in self._outcomes:
            runs = (self.run(trial, *key) for trial in range(self.trials))
            rows = [(1e3 * s, *seen.scores(), *unseen.scores()) for s, seen, unseen in runs]
            self._outcomes[key] = Outcome(*np.mean(rows, axis=0).tolist())
        return self._outcomes[key]


def _draw(rng: np.random.Generator) -> Signals:
    bits = rng.random((BITS, PAPER_SIGNALS)) < 0.5
    deviation = np.sqrt(0.5 / 10 ** (SNR_DB / 10))
    return Signals(bits, np.asfortranarray(bits + rng.normal(0, deviation, bits.shape), np.float32))


def spectrum(bt: float, seed: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Frequencies in bit rates, and GMSK's power density there in dB from its peak."""
    from scipy.signal import welch

    symbols = np.random.default_rng(seed).choice([-1, 1], (64, 1024))
    signals = np.array([modulate(row, 0.5, bt)[100:-100] for row in symbols])
    frequencies, density = welch(
        signals, SAMPLES_PER_BIT, "blackmanharris", 256, detrend=False, return_onesided=False
    )
    shown = (frequencies >= 0) & (frequencies <= 1.6)
    density = density.mean(axis=0)[shown]
    return frequencies[shown], 10 * np.log10(density / density.max())
