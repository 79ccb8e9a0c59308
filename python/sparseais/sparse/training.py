# SPDX-License-Identifier: GPL-3.0-or-later
"""Learning a dictionary, from received bursts or from simulated ones."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..sparseais_python import Burst, Dictionary, frame_symbols, modulate, training_vectors
from .layout import LEAD_BITS, SAMPLES_PER_BIT, TAIL_BITS
from .pursuit import ksvd, omp

PAPER_SIGNALS, PAPER_ATOMS, PAPER_NONZERO, PAPER_ITERATIONS = 64, 45, 5, 6
ATOMS, ITERATIONS = 2048, 12
#: More bursts than this add time and no accuracy.
MOST_BURSTS = 12_000
VECTORS_PER_ATOM = 4

Vectors = NDArray[np.complex64]


def vectors_of(bursts: Iterable[Burst], mode: str) -> Vectors:
    """In rows. Each burst has the same weight, whatever its level."""
    rows = [training_vectors(burst, mode) for burst in bursts]
    if not rows:
        raise InputError("there are no bursts to train on")
    if mode != "paper":
        rows = [row / (np.sqrt(np.mean(abs(row) ** 2)) or 1) for row in rows if len(row)]
    return np.concatenate(rows)


def train(
    vectors: Vectors,
    mode: str,
    atoms: int | None = None,
    iterations: int | None = None,
    seed: int = 1,
) -> Dictionary:
    if mode == "paper":
        signals, iterations = vectors.real.T, iterations or PAPER_ITERATIONS
        learnt = ksvd(signals, atoms or PAPER_ATOMS, PAPER_NONZERO, iterations, None, seed, True)
        return Dictionary.of(learnt.dictionary.T)
    atoms = atoms or ATOMS
    if len(vectors) < VECTORS_PER_ATOM * atoms:
        raise InputError(
            f"{atoms} atoms need {VECTORS_PER_ATOM * atoms:,} pieces (31 to a burst), and there "
            f"are {len(vectors):,}: give more recordings, or fewer --atoms"
        )
    return Dictionary.of(
        ksvd(vectors.T, atoms, 1, iterations or ITERATIONS, seed=seed).dictionary.T
    )


def error_db(dictionary: Dictionary, vectors: Vectors, mode: str) -> float:
    """What the atoms leave of the vectors, relative to them."""
    atoms = dictionary.atoms.T
    rebuilt = atoms @ omp(atoms, vectors.T, PAPER_NONZERO if mode == "paper" else 1)
    share = np.sum(abs(vectors.T - rebuilt) ** 2) / np.sum(abs(vectors) ** 2)
    return float(10 * np.log10(max(share, 1e-12)))


def simulated_bursts(mode: str, seed: int) -> Iterator[Burst]:
    """What the shipped dictionaries learn from: random messages from varied transmitters."""
    rng = np.random.default_rng(seed)
    for _ in range(PAPER_SIGNALS if mode == "paper" else MOST_BURSTS):
        yield _clean_burst(rng)


def _clean_burst(rng: np.random.Generator) -> Burst:
    """The standard leaves open what is sent while the power ramps, and how fast it does."""
    frame = np.asarray(frame_symbols(rng.bytes(21), rng.choice([-1, 1]), rng.integers(2)))
    lead, tail = _ramp_symbols(LEAD_BITS, rng), _ramp_symbols(TAIL_BITS, rng)
    h, bt = rng.normal(0.5, 0.008), np.clip(rng.normal(0.4, 0.03), 0.3, 0.5)
    samples = modulate(np.concatenate([lead, frame, tail]).astype(np.int8), h, bt)
    bits = np.arange(len(samples)) / SAMPLES_PER_BIT - LEAD_BITS - len(lead)
    rising = (bits + rng.uniform(7, 9)) / rng.uniform(4, 7)
    falling = (len(frame) + rng.uniform(3, 6) - bits) / rng.uniform(2, 3)
    level = np.clip(np.minimum(rising, falling), 0, 1)
    burst = Burst()
    burst.samples = (samples * level)[(bits >= -LEAD_BITS) & (bits < len(frame) + TAIL_BITS)]
    return burst


def _ramp_symbols(count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """A plain carrier, a steady level, or the training pattern."""
    patterns: tuple[list[int], ...] = ([], [1], [1, 1, -1, -1])
    pattern = np.array(patterns[rng.choice(3, p=[0.4, 0.4, 0.2])], np.int64)
    if not len(pattern):
        return pattern
    return np.asarray(rng.choice([-1, 1]) * np.resize(np.roll(pattern, rng.integers(2)), count))
