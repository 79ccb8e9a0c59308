# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the array still points as it did, from how far ships stray from their bearings.

A turn leaves every response as good a fit as before, so only the ships' claims can show it.
"""

import math
from itertools import islice
from statistics import median
from typing import NamedTuple

from .readings import Deviation, Reading, Verdict
from .sightings import Sighting

# A report strays beyond this many standard errors, as one in 370 does by chance.
STRAY_SIGMAS = 3
# When so many of the latest ships stray, the errors are too narrow. Fewer may be ships that are
# some way from where they say.
LATEST_SHIPS, STRAYS = 10, 5
# Between a turn and that proof, a ship that has just begun to stray is the only sign.
WARNING_SHIPS = 3
# An array sways for as long as the wind blows, and may pass through its rest at any time.
SWAY_HALF_LIFE_S, SWAY_MEMORY_S = 600, 3600
MOST_SHIPS = 2000
# A bearing with a wider standard error says too little to be given.
WIDEST_SIGMA_DEG = 20


class _Report(NamedTuple):
    deviation: Deviation
    strays: bool
    #: It strays, and not for the station's position either.
    is_evidence: bool
    #: The ship's report before this one did not stray.
    is_news: bool
    #: The ship has been in line without any allowance for what may stand in its direction.
    is_clear: bool


class Sway(NamedTuple):
    """The typical size of the array's swing when the ships last showed it to have moved."""

    degrees: float = 0
    time_s: float = -math.inf

    def is_recent(self, now_s: float) -> bool:
        return abs(now_s - self.time_s) < SWAY_MEMORY_S

    def at(self, now_s: float) -> float:
        if not self.is_recent(now_s):
            return 0
        return self.degrees * math.pow(0.5, abs(now_s - self.time_s) / SWAY_HALF_LIFE_S)


class Movement(NamedTuple):
    #: Clockwise, if every ship moved the same way; else None.
    turn_deg: float | None
    size_deg: float


class Steadiness:
    """Hears the readings under one calibration and its refinements, in either order of time."""

    def __init__(self) -> None:
        #: Each ship's last report, oldest first.
        self._reports: dict[int | None, _Report] = {}

    def hear(self, sighting: Sighting, reading: Reading, sway_deg: float) -> None:
        if not (deviation := reading.deviation):
            return
        before = self._reports.get(sighting.mmsi)
        # A ship that was never in line shows nothing by being far out.
        if reading.verdict is Verdict.CONTRADICTS and (not before or before.strays):
            self._reports.pop(sighting.mmsi, None)
            return
        size, sigma_deg = abs(deviation.degrees), math.hypot(deviation.sigma_deg, sway_deg)
        is_clear = size < STRAY_SIGMAS * sigma_deg or bool(before and before.is_clear)
        sigma_deg = math.hypot(sigma_deg, 0 if is_clear else deviation.unseen_deg)
        strays = size > STRAY_SIGMAS * sigma_deg
        is_evidence = size > STRAY_SIGMAS * math.hypot(sigma_deg, deviation.placing_deg)
        is_news = not (before and before.strays)
        self._reports.pop(sighting.mmsi, None)
        self._reports[sighting.mmsi] = _Report(deviation, strays, is_evidence, is_news, is_clear)
        if len(self._reports) > MOST_SHIPS:
            del self._reports[next(iter(self._reports))]

    def movement(self) -> Movement | None:
        """What the latest ships prove, if anything. They prove it only once."""
        strays = [r.deviation.degrees for r in self._latest(LATEST_SHIPS) if r.is_evidence]
        if len(strays) < STRAYS:
            return None
        self._reports.clear()
        alike = min(strays) * max(strays) > 0
        return Movement(median(strays) if alike else None, median(map(abs, strays)))

    def widened(self, sighting: Sighting, reading: Reading, sway_deg: float) -> Reading:
        """A reading that has been heard, with the errors that the calibration does not know of.

        A ship that strays may be off its position, or the bearing may be off. Half of the
        deviation allows for either.
        """
        if reading.sigma_deg is None:
            return reading
        own = self._reports.get(sighting.mmsi)
        reports = [own] if own else []
        if not (own and reading.deviation):
            reports += [report for report in self._latest(WARNING_SHIPS) if report.is_news]
        doubt_deg = max((abs(r.deviation.degrees) / 2 for r in reports if r.strays), default=0)
        sigma_deg = math.hypot(reading.sigma_deg, sway_deg, doubt_deg)
        return reading._replace(sigma_deg=sigma_deg) if sigma_deg <= WIDEST_SIGMA_DEG else Reading()

    def is_calm(self) -> bool:
        return not any(report.strays and report.is_news for report in self._latest(WARNING_SHIPS))

    def _latest(self, count: int) -> list[_Report]:
        return list(islice(reversed(self._reports.values()), count))
