# SPDX-License-Identifier: GPL-3.0-or-later
"""Snapshots of known sources, and the bound on how well they can be found."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sparseais_python import render_snapshots


def simulate_snapshots(
    angles_deg: ArrayLike,
    snr_db: float = 10,
    *,
    elements: int = 10,
    snapshots: int = 50,
    spacing: float = 0.5,
    positions: ArrayLike = (),
    levels_db: ArrayLike = (),
    correlation: float = 0,
    gain_error_db: float = 0,
    phase_error_deg: float = 0,
    seed: int = 1,
) -> NDArray[np.complex64]:
    """What the block `ula_source` sends with the same settings, antennas by snapshots."""
    return np.asarray(
        render_snapshots(
            np.shape(positions)[0] or elements,
            spacing,
            positions,
            seed,
            gain_error_db,
            phase_error_deg,
            angles_deg,
            levels_db,
            snr_db,
            correlation,
            snapshots,
        )
    )


def line_steering(
    angles_deg: ArrayLike, elements: int, spacing: float = 0.5
) -> NDArray[np.complex128]:
    """One column per angle."""
    sines = np.sin(np.radians(angles_deg))
    return np.asarray(np.exp(-2j * np.pi * spacing * np.outer(np.arange(elements), sines)))


def stochastic_bound(
    angles_deg: ArrayLike, covariance: ArrayLike, elements: int = 10, snapshots: int = 50
) -> NDArray[np.float64]:
    """Each angle's least variance in square degrees, on a half-wave line.

    `covariance` is that of the sources over the noise power, and is taken as unknown.
    """
    vectors = line_steering(angles_deg, elements)
    rates = -1j * np.pi * np.outer(np.arange(elements), np.cos(np.radians(angles_deg)))
    basis = np.linalg.qr(vectors)[0]
    outside = rates * vectors - basis @ (basis.conj().T @ (rates * vectors))
    excess = vectors.conj().T @ vectors @ np.asarray(covariance)
    strength = covariance @ np.linalg.solve(excess + np.eye(len(excess)), excess)
    information = 2 * snapshots * np.real(outside.conj().T @ outside * strength.T)
    return np.asarray(np.diag(np.linalg.inv(information)) * np.degrees(1) ** 2)
