# SPDX-License-Identifier: GPL-3.0-or-later
"""Snapshots of known sources, and the bound on how well they can be found."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import whole
from ..errors import InputError
from ..sparseais_python import render_snapshots
from .positions import east_and_north


def simulate_snapshots(
    angles_deg: ArrayLike,
    snr_db: float = 10,
    *,
    elements: int = 10,
    snapshots: int = 50,
    spacing: float = 0.5,
    positions: ArrayLike | None = None,
    levels_db: ArrayLike = (),
    correlation: float = 0,
    gain_error_db: float = 0,
    phase_error_deg: float = 0,
    seed: int = 1,
) -> NDArray[np.complex64]:
    """What the block `ula_source` sends with the same settings, antennas by snapshots."""
    places = () if positions is None else east_and_north(positions)
    sector = (-90, 90) if np.ndim(() if positions is None else positions) == 1 else None
    return np.asarray(
        render_snapshots(
            len(places) or whole("elements", elements),
            spacing,
            places,
            sector,
            whole("seed", seed, least=0),
            gain_error_db,
            phase_error_deg,
            np.atleast_1d(angles_deg),
            np.atleast_1d(levels_db),
            snr_db,
            correlation,
            whole("snapshots", snapshots, least=0),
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
    if np.shape(covariance) != (np.size(angles_deg),) * 2:
        raise InputError("covariance has a row and a column for each angle")
    vectors = line_steering(angles_deg, elements)
    rates = -1j * np.pi * np.outer(np.arange(elements), np.cos(np.radians(angles_deg)))
    basis = np.linalg.qr(vectors)[0]
    outside = rates * vectors - basis @ (basis.conj().T @ (rates * vectors))
    excess = vectors.conj().T @ vectors @ np.asarray(covariance)
    strength = covariance @ np.linalg.solve(excess + np.eye(len(excess)), excess)
    information = 2 * snapshots * np.real(outside.conj().T @ outside * strength.T)
    return np.asarray(np.diag(np.linalg.inv(information)) * np.degrees(1) ** 2)
