# SPDX-License-Identifier: GPL-3.0-or-later
"""Directions of arrival from blocks of array snapshots."""

from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..sparseais_python import DoaEstimator
from .positions import Pairs, east_and_north
from .simulation import simulate_snapshots, stochastic_bound

__all__ = ["estimate_doa", "simulate_snapshots", "stochastic_bound"]


def estimate_doa(
    Y: ArrayLike,
    sources: int | None = None,
    spacing: float = 0.5,
    method: str = "fast",
    *,
    sector: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    calibration: ArrayLike | None = None,
    **options: float,
) -> Any:
    """Finds the sources in `Y`, antennas by snapshots. A stack of such blocks gives a list.

    The result has `angles_deg` (ascending), `powers`, `sigmas_deg`, `noise_power` and
    `dead_antennas`. Without `sources` they are counted, and noise alone gives none.

    On a line, element m sees `exp(-2j*pi*spacing*m*sin(angle))`. `positions`, in wavelengths,
    replaces `spacing`: one number per antenna for an uneven line, or (east, north) for any flat
    shape, whose angles run clockwise from north. `sector=(low, high)` limits the search.
    `calibration` holds each antenna's complex gain.

    `method` is "fast" or "paper". docs/direction-finding.md lists the further `options`.
    """
    Y = np.asarray(Y)
    if Y.ndim not in (2, 3) or Y.dtype.kind not in "cfiu":
        raise InputError("Y holds numbers, antennas by snapshots, or is a stack of such blocks")
    if sources is not None and not (isinstance(sources, Integral) and abs(int(sources)) < 2**31):
        raise InputError(f"sources is a whole number, or None to count them, not {sources!r}")
    places: Pairs = ()
    if positions is not None:
        places = east_and_north(positions)
        if len(places) != Y.shape[-2]:
            raise InputError("positions holds one number, or (east, north), for each row of Y")
        if sector is None and np.ndim(positions) == 1:
            sector = (-90, 90)
    if sector is not None:
        sector = _numbers(sector, "fiu", "a sector is (low, high) in degrees", count=2)
    gains = () if calibration is None else _numbers(calibration, "cfiu", "calibration holds gains")
    try:
        estimator = _estimator(
            Y.shape[-2], sources, spacing, method, sector, places, gains, **options
        )
    except TypeError:
        given = ", ".join(["spacing", "method", *options])
        raise TypeError(f"an unknown option, or a wrong type, among: {given}") from None
    return estimator(Y)


def _numbers(given: ArrayLike, kinds: str, rule: str, count: int | None = None) -> tuple[Any, ...]:
    values = np.asarray(given)
    if values.dtype.kind not in kinds or count not in (None, values.size):
        raise InputError(rule)
    return tuple(values.ravel().tolist())


# Laying the grid and checking it for grating lobes costs more than an estimate.
_estimator = lru_cache(maxsize=32, typed=True)(DoaEstimator)
