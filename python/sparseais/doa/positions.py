# SPDX-License-Identifier: GPL-3.0-or-later
"""The two ways to say where antennas stand."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

Pairs = tuple[tuple[float, float], ...]


def east_and_north(positions: ArrayLike) -> Pairs:
    """One number per antenna is a line whose broadside is north."""
    places = np.asarray(positions)
    if places.dtype.kind not in "fiu" or not places.ndim or places.shape[1:] not in ((), (2,)):
        raise InputError("positions holds one number, or (east, north), for each antenna")
    if places.ndim == 1:
        places = np.column_stack([-1.0 * places, np.zeros(len(places))])
    return tuple(map(tuple, places.tolist()))
