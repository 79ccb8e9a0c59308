# SPDX-License-Identifier: GPL-3.0-or-later
"""Places on the WGS 84 ellipsoid as earth-centred metres, many at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..ships.geodesy import EARTH_RADIUS_M

#: In air at sea level, whose refractive index is about 1.0003.
LIGHT_M_S = 299_792_458 / 1.0003
_EQUATOR_M = 6_378_137.0
_ECCENTRICITY_SQUARED = 0.006_694_379_99

Floats = NDArray[np.float64]
Whole = NDArray[Any]
Flags = NDArray[np.bool_]


def to_points(degrees: Any) -> Floats:
    """From latitudes and longitudes, which lie along the last axis."""
    north, east = np.moveaxis(np.radians(degrees), -1, 0)
    radius = _EQUATOR_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(north) ** 2)
    across, up = radius * np.cos(north), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(north)
    return np.stack([across * np.cos(east), across * np.sin(east), up], axis=-1)


def to_degrees(points: Floats) -> Floats:
    """For points near the surface: each kilometre of height costs at most 4 m."""
    x, y, z = np.moveaxis(points, -1, 0)
    north = np.arctan2(z, (1 - _ECCENTRICITY_SQUARED) * np.hypot(x, y))
    return np.asarray(np.degrees(np.stack([north, np.arctan2(y, x)], axis=-1)))


def length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def drop_m(east: Floats, north: Floats) -> Floats:
    """How far the sea lies below a tangent plane, so far from where that touches it."""
    return (east**2 + north**2) / (2 * EARTH_RADIUS_M)


class Planes:
    """A tangent plane at each of some points, with axes east, north and up."""

    def __init__(self, near: Floats) -> None:
        degrees = to_degrees(near)
        self.origins = to_points(degrees)
        north, east = np.radians(degrees).T
        sin_n, cos_n, sin_e, cos_e = np.sin(north), np.cos(north), np.sin(east), np.cos(east)
        rows = [
            [-sin_e, cos_e, 0 * east],
            [-sin_n * cos_e, -sin_n * sin_e, cos_n],
            [cos_n * cos_e, cos_n * sin_e, sin_n],
        ]
        self.axes = np.array(rows).transpose(2, 1, 0)

    def local(self, points: Floats) -> Floats:
        """From planes by points by 3."""
        return np.asarray((points - self.origins[:, None]) @ self.axes)

    def on_sea(self, offsets: Floats) -> Floats:
        """The point under each plane's own offset, east and north."""
        local = np.column_stack([offsets, -drop_m(*offsets.T)])
        return np.asarray(self.origins + np.einsum("pij,pj->pi", self.axes, local))
