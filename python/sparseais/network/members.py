# SPDX-License-Identifier: GPL-3.0-or-later
"""What a hub knows of each of its stations."""

from dataclasses import dataclass

from .hearing import Fix, Site
from .timebase import RoughClock

MAX_STATIONS = 1000


@dataclass(slots=True, eq=False)
class Member:
    #: As it last described itself.
    site: Site
    #: Its row in the hub's arrays.
    number: int
    #: Of its present run. None for a station without timing.
    clock: RoughClock | None = None
    #: By the hub's `now`.
    last_heard_s: float = 0.0
    bursts: int = 0
    messages: int = 0
    restarts: int = 0
    #: The share of its recent messages that came after the others' had gone out.
    late_share: float = 0.0
    #: How far its tuner puts carriers above the common scale, and the trust in that.
    tuner_hz: float = 0.0
    tunings: int = 0

    #: Where the ships put it.
    surveyed: Fix | None = None
    #: How far that is from the place that it states, if that is wrong.
    misplaced_m: float | None = None
    moving: bool = False
    clock_ppm: float | None = None
    surveys: int = 0
    survey_due_s: float = 0.0
