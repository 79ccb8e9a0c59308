# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives bursts their bearings as they come, and learns from each."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..checks import require_type
from ..errors import InputError
from ..sparseais_python import Burst, principal_response
from .calibration import FEWEST_SHIPS, Calibration, UncalibratedError, name_antennas
from .claims import Claim, read_claim
from .geometry import CHANNELS, Geometry
from .placing import moved, name_offset
from .readings import Reading, Verdict
from .sightings import Memory, Sighting, Table
from .steadiness import Steadiness, Sway
from .trust import Trust

# A first calibration rests on the latest sightings alone, in case the phases jumped before them.
FIRST_SIGHTINGS = 40
LONGEST_PAUSE = 200
# Claims from further off than this are more likely false than ducted.
FURTHEST_M = 300e3
# Time that runs back by more than this belongs to another run of the radio.
RESTART_S = 5
LEARNING = f"no bearings yet: calibrating takes {FEWEST_SHIPS} ships that agree"
CHECKS = {Verdict.AGREES: "consistent", Verdict.CONTRADICTS: "mismatch"}


@dataclass(frozen=True)
class Fix:
    #: Clockwise from true north. None while the station is not sure.
    bearing_deg: float | None = None
    bearing_sigma_deg: float | None = None
    #: "consistent", "mismatch" or "unknown".
    position_check: str = "unknown"
    #: None unless the message places its own transmitter.
    claimed_bearing_deg: float | None = None
    claimed_range_m: float | None = None
    #: From a line of antennas, the other bearing that fits as well.
    mirror_bearing_deg: float | None = None


@dataclass(frozen=True)
class Status:
    calibrated: bool
    text: str
    #: Latitude and longitude, where the ships show that the station is not at its given position.
    position: tuple[float, float] | None = None


class Locator:
    """`positions` are metres east and north per antenna, and `facing` is the bearing of the side of
    a line that ships are on. `notify` gets a line of text whenever the status changes."""

    calibration: Calibration | None
    trust: Trust
    steadiness: Steadiness
    _memory: Memory
    _learnt: int

    def __init__(
        self,
        latitude: float,
        longitude: float,
        positions: ArrayLike,
        facing: float | None = None,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        if not all(isinstance(value, Real) for value in (latitude, longitude)):
            raise InputError("latitude and longitude are numbers of degrees")
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise InputError("latitude lies within ±90 degrees, and longitude within ±180")
        self._place = (latitude, longitude)
        self._geometry = Geometry(positions, facing)
        self._notify = notify
        self._status = Status(False, LEARNING)
        self._time_s = -math.inf
        self.sway = Sway()
        #: The station's offset as last told, east and north.
        self._told_offset_m = np.zeros(2)
        self._start_afresh()

    def status(self) -> Status:
        return self._status

    def locate(self, burst: Burst) -> Fix:
        """Raises InputError if the burst is from another number of antennas."""
        sighting = self.sight(burst)
        if sighting is None:
            return Fix()
        if sighting.time_s < self._time_s - RESTART_S:
            self._lose_calibration("the recording starts again")
        self._time_s = sighting.time_s
        sway_deg = self.sway.at(self._time_s)
        reading = read(self.calibration, burst, sighting, sway_deg)
        lied = self.trust.is_liar(sighting.mmsi)
        if self.calibration:
            self.trust.hear(sighting, reading)
            self.steadiness.hear(sighting, reading, sway_deg)
            if self.trust.is_lost():
                self._lose_calibration("the antennas' phases or gains have jumped")
            else:
                self._follow_movement()
        # A liar that suddenly agrees may owe that to a jump.
        if lied if reading.verdict is Verdict.AGREES else self._in_doubt(sighting, reading):
            reading = Reading()
        elif self.calibration:
            reading = self.steadiness.widened(sighting, reading, self.sway.at(self._time_s))
        else:
            reading = Reading()
        if sighting.claim and self._can_teach(sighting.claim):
            self._memory.add(sighting)
            self._learnt += 1
            if self._learnt >= self._next_calibration:
                self.calibrate()
        return self.to_fix(reading, sighting)

    def to_fix(self, reading: Reading, sighting: Sighting) -> Fix:
        claim = sighting.claim and sighting.claim.seen_from(self._told_offset_m.tolist())
        return Fix(
            reading.bearing_deg,
            reading.sigma_deg,
            CHECKS.get(reading.verdict, "unknown"),
            claim.bearing_deg if claim else None,
            claim.range_m if claim else None,
            None if reading.bearing_deg is None else self._geometry.mirror(reading.bearing_deg),
        )

    def sight(self, burst: Burst) -> Sighting | None:
        """None if the burst holds nothing to take a bearing from."""
        require_type("burst", burst, Burst)
        response, variance = burst.response, burst.response_variance
        if not len(response) and burst.samples.size:
            response, variance = principal_response(np.atleast_2d(burst.samples), burst.noise_power)
        response = response.astype(complex)
        if len(response) not in (0, len(self._geometry)):
            raise InputError(
                f"a burst has {len(response)} antennas, but {len(self._geometry)} have positions"
            )
        power = np.vdot(response, response).real
        if not (0 < power < math.inf and 0 <= variance < math.inf and math.isfinite(burst.toa_s)):
            return None
        return Sighting(
            burst.mmsi,
            burst.toa_s,
            CHANNELS.index(burst.channel),
            response / math.sqrt(power),
            variance / power,
            read_claim(burst.payload, *self._place),
            burst.collided,
        )

    def calibrate(self) -> None:
        """Brings the calibration up to date now. It happens by itself, ever more rarely."""
        self._next_calibration = self._learnt + min(self._learnt // 6, LONGEST_PAUSE)
        if not self.calibration:
            self._memory.keep_latest(FIRST_SIGHTINGS)
        if not (sightings := self._memory.recall(self._time_s)):
            return
        try:
            calibration = Calibration(self._geometry, Table.of(sightings), self.calibration)
        except UncalibratedError as refusal:
            if refusal.fault or self.calibration:
                self._report(
                    False, f"no bearings: {refusal.fault or 'the ships have stopped agreeing'}"
                )
            self.calibration, self.trust, self.steadiness = None, Trust(), Steadiness()
            return
        if not self.calibration:
            self.trust = Trust(calibration.honest)
        self.calibration = calibration
        self._told_offset_m = calibration.offset.to_tell(self._told_offset_m)
        self._report_calibrated(calibration)

    def _follow_movement(self) -> None:
        """One turn is learnt afresh. An array that moves again, or to and fro, sways."""
        if not (self.calibration and (movement := self.steadiness.movement())):
            return
        if movement.turn_deg is None or self.sway.is_recent(self._time_s):
            self.sway = Sway(movement.size_deg, self._time_s)
            self._report_calibrated(self.calibration)
        else:
            self.sway = Sway(0, self._time_s)
            way = "clockwise" if movement.turn_deg > 0 else "anticlockwise"
            self._lose_calibration(
                f"the array seems to have turned {abs(movement.turn_deg):.1f} degrees {way}"
            )

    def _report_calibrated(self, calibration: Calibration) -> None:
        parts = ["the array is calibrated from the ships"]
        if calibration.dead:
            parts.append(name_antennas(calibration.dead))
        if self._told_offset_m.any():
            parts.append(name_offset(self._place, self._told_offset_m))
        if self.sway.at(self._time_s):
            parts.append("the array seems to sway, or its phases to drift, so errors are wider")
        self._report(True, "; ".join(parts))

    def _can_teach(self, claim: Claim) -> bool:
        in_front = not self._geometry.is_behind(claim.bearing_deg)
        return claim.binding and claim.range_m < FURTHEST_M and in_front

    def _in_doubt(self, sighting: Sighting, reading: Reading) -> bool:
        return (
            not self.calibration
            or self.trust.may_have_jumped(self.calibration, sighting, reading)
            or self.trust.may_be_mirrored(self.calibration, sighting, reading)
        )

    def _lose_calibration(self, reason: str) -> None:
        if self.calibration:
            self._report(False, f"no bearings for now: {reason}, so calibrating again")
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.calibration = None
        self.trust, self.steadiness = Trust(), Steadiness()
        self._memory = Memory()
        self._learnt, self._next_calibration = 0, FEWEST_SHIPS

    def _report(self, calibrated: bool, text: str) -> None:
        changed = text != self._status.text
        position = moved(self._place, self._told_offset_m) if self._told_offset_m.any() else None
        self._status = Status(calibrated, text, position)
        if changed and self._notify:
            self._notify(text)


def read(
    calibration: Calibration | None, burst: Burst, sighting: Sighting, sway_deg: float
) -> Reading:
    if calibration is None:
        return Reading()
    if not burst.crc_ok and burst.antennas == len(sighting.response) and burst.samples.size:
        crowd = calibration.read_crowd(burst.samples, sighting)
        if crowd is not None:
            return crowd
    return calibration.read(sighting, sway_deg)
