# SPDX-License-Identifier: GPL-3.0-or-later
"""The methods to compare with that are not variants of the kernel, for a half-wave line.

Each takes a stack of blocks and returns a row of ascending angles per block.
"""

import numpy as np
from numpy.typing import NDArray

from ...doa.simulation import line_steering

Blocks = NDArray[np.complex64]
Angles = NDArray[np.float64]

L1_ITERATIONS = 100


def root_music(blocks: Blocks, sources: int) -> Angles:
    """On the forward-backward average, without which two coherent sources look like one."""
    covariances = blocks.astype(complex) @ blocks.conj().swapaxes(1, 2)
    _, vectors = np.linalg.eigh(covariances + np.flip(covariances, (1, 2)).conj())
    elements = blocks.shape[1]
    noise = vectors[:, :, : elements - sources]
    projectors = noise @ noise.conj().swapaxes(1, 2)
    lags = range(elements - 1, -elements, -1)
    polynomials = np.stack([np.trace(projectors, lag, 1, 2) for lag in lags], axis=1)
    # The roots pair up across the unit circle, and the sources' are the nearest inside it.
    inner = [
        sorted(np.roots(polynomial), key=abs)[elements - 1 - sources : elements - 1]
        for polynomial in polynomials
    ]
    return np.sort(np.degrees(np.arcsin(-np.angle(inner) / np.pi)))


def l1_svd(blocks: Blocks, sources: int, noise_power: float, grid_deg: float = 2) -> Angles:
    """Row-sparse regression of the signal subspace on a fixed grid, by reweighted least squares."""
    elements = blocks.shape[1]
    grid = np.arange(-90, 90 + grid_deg / 2, grid_deg)
    steering = line_steering(grid, elements)
    directions, strengths, _ = np.linalg.svd(blocks, full_matrices=False)
    reduced = directions[:, :, :sources] * strengths[:, None, :sources]
    # Noise alone rarely correlates with a grid point by more than this.
    penalty = 3 * np.sqrt(elements * noise_power)
    outers = np.einsum("mi,ni->imn", steering, steering.conj()).reshape(len(grid), -1)
    norms = np.linalg.norm(steering.conj().T @ reduced, axis=2) / elements
    for _ in range(L1_ITERATIONS):
        models = (norms @ outers).reshape(-1, elements, elements) + penalty * np.eye(elements)
        norms *= np.linalg.norm(steering.conj().T @ np.linalg.solve(models, reduced), axis=2)
    beside = np.pad(norms, ((0, 0), (1, 1)))
    peaks = norms * ((norms >= beside[:, :-2]) & (norms > beside[:, 2:]))
    return np.sort(grid[np.argsort(peaks)[:, -sources:]])
