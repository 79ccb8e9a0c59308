# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a message says that its transmitter is."""

import math
from typing import NamedTuple

from geographiclib.geodesic import Geodesic

METRES_PER_SECOND_PER_KNOT = 0.5144
# Nearer than this, the wave is not flat and a ship's length spans any bearing.
NEAREST_M = 100
VIRTUAL_FLAG_BIT = 269


class Layout(NamedTuple):
    """The first bit of each field."""

    longitude: int
    speed: int | None = None
    second: int | None = None


# Aircraft (9) are left out because their elevation shifts a bearing, and long-range reports (27)
# because their positions may be stale.
LAYOUTS = {
    **dict.fromkeys((1, 2, 3), Layout(61, 50, 137)),
    **dict.fromkeys((4, 11), Layout(79)),
    **dict.fromkeys((18, 19), Layout(57, 46, 133)),
    21: Layout(164),
}


class Position(NamedTuple):
    latitude: float
    longitude: float
    speed_m_s: float
    #: False if an honest sender may be somewhere else.
    binding: bool


class Claim(NamedTuple):
    """A Position as a station sees it."""

    bearing_deg: float
    range_m: float
    speed_m_s: float
    binding: bool

    @property
    def sigma_deg(self) -> float:
        """The usual error of a satellite fix that is a second old."""
        return math.degrees(math.hypot(5, self.speed_m_s) / self.range_m)

    @property
    def slack_deg(self) -> float:
        """The most that a poor, old fix at the other end of the ship accounts for."""
        return math.degrees((100 + 10 * self.speed_m_s) / self.range_m)


def read_position(payload: bytes) -> Position | None:
    """None unless the message places its own transmitter."""
    bits, length = int.from_bytes(payload), 8 * len(payload)

    def field(first: int, width: int, signed: bool = False) -> int:
        value = (bits << first + width >> length) & ((1 << width) - 1)
        return value - (signed * (value >> width - 1) << width)

    kind, repeated = field(0, 6), field(6, 2)
    layout = LAYOUTS.get(kind)
    if not layout or repeated or length < layout.longitude + 55:
        return None
    if kind == 21 and field(VIRTUAL_FLAG_BIT, 1):
        return None
    east = field(layout.longitude, 28, True) / 600_000
    north = field(layout.longitude + 28, 27, True) / 600_000
    # 181 and 91 mean "not available", and a receiver with no fix may send zeros.
    if abs(east) > 180 or abs(north) > 90 or east == north == 0:
        return None
    tenths = field(layout.speed, 10) if layout.speed else 0
    knots = 30 if tenths == 1023 else tenths / 10
    # Seconds above 60 mark a position that was typed or reckoned. A shore station may send for a
    # real buoy, and does not always say so.
    binding = kind != 21 and not (layout.second and field(layout.second, 6) > 60)
    return Position(north, east, knots * METRES_PER_SECOND_PER_KNOT, binding)


def read_claim(payload: bytes, latitude: float, longitude: float) -> Claim | None:
    """The message's Position from the given place, unless it has none or lies too near."""
    if not (position := read_position(payload)):
        return None
    path = Geodesic.WGS84.Inverse(latitude, longitude, position.latitude, position.longitude)
    if path["s12"] < NEAREST_M:
        return None
    return Claim(path["azi1"] % 360, path["s12"], position.speed_m_s, position.binding)
