# SPDX-License-Identifier: GPL-3.0-or-later
"""Bearings with hindsight, for stored bursts."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from numpy.typing import ArrayLike

from ..sparseais_python import Burst
from .calibration import Calibration
from .locating import Fix, Locator, read
from .readings import Verdict
from .steadiness import Steadiness
from .trust import Trust

# Bursts wait for a later calibration no longer than this, as phases drift.
MOST_BURSTS, LONGEST_S = 5000, 1800


class _Waiting(NamedTuple):
    burst: Burst
    fix: Fix
    was_calibrated: bool
    sway_deg: float


def _unsure(fix: Fix) -> Fix:
    return Fix(claimed_bearing_deg=fix.claimed_bearing_deg, claimed_range_m=fix.claimed_range_m)


def _look_back(
    locator: Locator, calibration: Calibration, trust: Trust, waiting: list[_Waiting]
) -> Iterator[_Waiting]:
    """Revises from the latest burst backwards, until the ships show that the array has moved."""
    steadiness = Steadiness()
    for one in reversed(waiting):
        fix = one.fix
        if sighting := locator.sight(one.burst):
            sway_deg = max(one.sway_deg, waiting[-1].sway_deg)
            reading = read(calibration, one.burst, sighting, sway_deg)
            steadiness.hear(sighting, reading, sway_deg)
            if steadiness.movement():
                return
            if trust.may_be_mirrored(calibration, sighting, reading):
                # A ship may have moved since, and then what was known at the time holds.
                fix = _unsure(fix) if sighting.mmsi is None else fix
            # Otherwise the phases may have jumped between this burst and the calibration.
            elif (
                calibration.shows_jumps
                or reading.verdict is Verdict.AGREES
                or one.was_calibrated
                or trust.is_liar(sighting.mmsi)
            ):
                fix = locator.to_fix(steadiness.widened(sighting, reading, sway_deg), sighting)
        yield one._replace(fix=fix)


def relocate(
    bursts: Iterable[Burst],
    latitude: float,
    longitude: float,
    positions: ArrayLike,
    facing: float | None = None,
    notify: Callable[[str], None] | None = None,
) -> Iterator[tuple[Burst, Fix]]:
    """Each burst, in order, with its Fix under the calibration that later ships gave too."""
    locator = Locator(latitude, longitude, positions, facing, notify)
    waiting: list[_Waiting] = []
    # How many of those came before the calibration was last borne out.
    vouched = 0

    def revise(calibration: Calibration | None, trust: Trust) -> Iterator[tuple[Burst, Fix]]:
        nonlocal vouched
        if calibration:
            revised = list(_look_back(locator, calibration, trust, waiting[:vouched]))
            waiting[vouched - len(revised) : vouched] = reversed(revised)
        yield from ((one.burst, one.fix) for one in waiting)
        waiting.clear()
        vouched = 0

    for burst in bursts:
        calibration, trust = locator.calibration, locator.trust
        fix = locator.locate(burst)
        if calibration and not locator.calibration:
            if not (calibration.shows_jumps and trust.is_lost()):
                # The jump or the turn may have come at any time since.
                waiting[vouched:] = [w._replace(fix=_unsure(w.fix)) for w in waiting[vouched:]]
            # One that was outvoted while ships went against it may never have been right.
            yield from revise(calibration if trust.is_lost() or not trust.doubters else None, trust)
        was_calibrated = bool(calibration and locator.calibration)
        waiting.append(_Waiting(burst, fix, was_calibrated, locator.sway.at(burst.toa_s)))
        borne_out = fix.position_check == "consistent" if calibration else locator.calibration
        if borne_out and not locator.trust.doubters and locator.steadiness.is_calm():
            vouched = len(waiting)
        if len(waiting) >= MOST_BURSTS or burst.toa_s - waiting[0].burst.toa_s > LONGEST_S:
            yield from revise(locator.calibration, locator.trust)
    locator.calibrate()
    yield from revise(locator.calibration, locator.trust)
