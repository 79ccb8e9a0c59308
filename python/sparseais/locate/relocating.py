# SPDX-License-Identifier: GPL-3.0-or-later
"""Bearings with hindsight, for stored bursts."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from numpy.typing import ArrayLike

from ..sparseais_python import Burst
from .calibration import Calibration, Verdict
from .locating import Fix, Locator, read, to_fix
from .trust import Trust

# Bursts wait for a later calibration no longer than this, as phases drift.
MOST_BURSTS, LONGEST_S = 5000, 1800


class _Waiting(NamedTuple):
    burst: Burst
    fix: Fix
    was_calibrated: bool


def _unsure(fix: Fix) -> Fix:
    return Fix(claimed_bearing_deg=fix.claimed_bearing_deg, claimed_range_m=fix.claimed_range_m)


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
        for burst, fix, was_calibrated in waiting[:vouched]:
            if calibration and (sighting := locator.sight(burst)):
                reading = read(calibration, burst, sighting)
                if trust.may_be_mirrored(calibration, sighting, reading):
                    # A ship may have moved since, and then what was known at the time holds.
                    fix = _unsure(fix) if sighting.mmsi is None else fix
                # Otherwise the phases may have jumped between this burst and the calibration.
                elif (
                    calibration.shows_jumps
                    or reading.verdict is Verdict.AGREES
                    or was_calibrated
                    or trust.is_liar(sighting.mmsi)
                ):
                    fix = to_fix(reading, sighting)
            yield burst, fix
        yield from ((burst, fix) for burst, fix, _ in waiting[vouched:])
        waiting.clear()
        vouched = 0

    for burst in bursts:
        calibration, trust = locator.calibration, locator.trust
        fix = locator.locate(burst)
        if calibration and not locator.calibration:
            if not calibration.shows_jumps:
                # The jump may have come at any time since.
                waiting[vouched:] = [w._replace(fix=_unsure(w.fix)) for w in waiting[vouched:]]
            # One that was outvoted while ships went against it may never have been right.
            yield from revise(calibration if trust.is_lost() or not trust.doubters else None, trust)
        waiting.append(_Waiting(burst, fix, bool(calibration and locator.calibration)))
        borne_out = fix.position_check == "consistent" if calibration else locator.calibration
        if borne_out and not locator.trust.doubters:
            vouched = len(waiting)
        if len(waiting) >= MOST_BURSTS or burst.toa_s - waiting[0].burst.toa_s > LONGEST_S:
            yield from revise(locator.calibration, locator.trust)
    locator.calibrate()
    yield from revise(locator.calibration, locator.trust)
