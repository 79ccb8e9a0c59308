# SPDX-License-Identifier: GPL-3.0-or-later
"""The usual shapes of array, as metres east and north."""

import math


def circle(count: int, radius_m: float) -> list[tuple[float, float]]:
    """Clockwise from north, as a KrakenSDR's antennas are numbered."""
    angles = [2 * math.pi * k / count for k in range(count)]
    return [(round(radius_m * math.sin(a), 6), round(radius_m * math.cos(a), 6)) for a in angles]


def line(count: int, spacing_m: float) -> list[tuple[float, float]]:
    """From west to east."""
    return [(round(k * spacing_m, 6), 0.0) for k in range(count)]
