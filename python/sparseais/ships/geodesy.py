# SPDX-License-Identifier: GPL-3.0-or-later
"""Distances on a sphere: within 0.5% of the ellipsoid's, and cheap enough for every message."""

from math import asin, atan2, cos, degrees, radians, sin, sqrt

EARTH_RADIUS_M = 6_371_009
M_S_PER_KNOT = 1852 / 3600

#: Latitude and longitude, in degrees.
Place = tuple[float, float]


def distance_m(one: Place, other: Place) -> float:
    north, other_north = radians(one[0]), radians(other[0])
    across = cos(north) * cos(other_north) * sin(radians(other[1] - one[1]) / 2) ** 2
    return 2 * EARTH_RADIUS_M * asin(min(1, sqrt(sin((other_north - north) / 2) ** 2 + across)))


def bearing_and_range(origin: Place, target: Place) -> tuple[float, float]:
    """In degrees from true north, and metres."""
    start, end, east = radians(origin[0]), radians(target[0]), radians(target[1] - origin[1])
    ahead = cos(start) * sin(end) - sin(start) * cos(end) * cos(east)
    return degrees(atan2(sin(east) * cos(end), ahead)) % 360, distance_m(origin, target)
