# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts the stations' tuners on one scale, or a ship's carrier would change with who heard it."""

import math
from collections.abc import Mapping
from statistics import median_low

from .hearing import Transmission
from .members import Member

#: A tuner is known once it has been compared so often, and then follows at this gain.
SETTLED = 4
# One comparison moves a known tuner no further: Doppler shifts are a few hertz.
_MOST_STEP_HZ = 20.0
_MOST_COMPARED = 6


def common_carrier(transmission: Transmission, members: Mapping[str, Member]) -> float | None:
    """Its carrier offset on the common scale, if that is known. It also teaches the tuners."""
    heard = [
        (members[hearing.site.name], hearing.freq_offset_hz)
        for hearing in transmission.hearings
        if hearing.payload and math.isfinite(hearing.freq_offset_hz)
    ]
    known = [hz - member.tuner_hz for member, hz in heard if member.tunings >= SETTLED]
    if len(heard) < 2:
        return known[0] if known else None
    common_hz = median_low(known[:_MOST_COMPARED] or [hz for _, hz in heard])
    for member, hz in heard:
        error_hz = hz - member.tuner_hz - common_hz
        # A tuner that stays far out has been retuned.
        member.tunings += 1 if abs(error_hz) < SETTLED * _MOST_STEP_HZ else -1
        member.tunings = min(max(member.tunings, 0), 2 * SETTLED)
        if member.tunings >= SETTLED:
            error_hz = min(max(error_hz / SETTLED, -_MOST_STEP_HZ), _MOST_STEP_HZ)
        member.tuner_hz += error_hz
    return common_hz if known else None
