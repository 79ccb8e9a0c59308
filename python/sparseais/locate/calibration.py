# SPDX-License-Identifier: GPL-3.0-or-later
"""A calibration that the ships bear out, and the bearings that it gives."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .bends import Bends
from .faults import find_fault, find_offset, hearing
from .gains import (
    SAME_BAND,
    WORST_MISFIT,
    Comparison,
    compare,
    freedom,
    guess_gains,
    refine_gains,
    unit,
)
from .geometry import Complexes, Geometry, Reals, turn
from .placing import Offset
from .readings import Deviation, Reading, Verdict
from .sightings import Sighting, Table

FEWEST_SHIPS = 5
# The share of ships that must agree to begin with, and to go on.
FIRST_AGREEMENT, LATER_AGREEMENT = 0.7, 0.55
# Disagreement among fewer ships than this may be chance, and is not called a fault.
SHIPS_TO_BLAME = 12
# Ships within a narrower arc cannot show that the geometry is right, so they vouch only for the
# directions within `NEAR_DEG` of their own.
PROVING_ARC_DEG, NEAR_DEG = 60, 10
# A real site bends bearings by up to 12 degrees.
BEND_ALLOWANCE_DEG = 12.2
# Beyond the site's own scatter, a wider standard error is the sign of a guess.
WORST_SIGMA_DEG = 10
# With fewer ships, some place or other would suit them by chance.
SHIPS_TO_PLACE = 8
FIRST_ROUNDS, PLACING_ROUNDS = 5, 4
# Most of what the site adds to a response follows the direction, and is learnt as a bend.
UNLEARNT = 0.25
# What is left of another burst may spoil this share of a response. It comes from one direction, so
# it moves a bearing more than noise of its power would: the more so with no waveform to fit.
COLLIDED_MISFIT = 0.03
COLLIDED_SPREAD, COLLIDED_FAILED_SPREAD = 1.5, 3


class UncalibratedError(Exception):
    """The ships do not support a calibration. `fault` is None if more ships may yet do so."""

    def __init__(self, fault: str | None = None) -> None:
        self.fault = fault


def name_antennas(numbers: list[int]) -> str:
    listed = ", ".join(map(str, numbers))
    return f"antennas {listed} seem dead" if len(numbers) > 1 else f"antenna {listed} seems dead"


def _one_transmitter(responses: Complexes) -> NDArray[np.bool_]:
    """For each pair, whether the two are too alike to come from different places."""
    directions = unit(responses)
    return np.asarray(np.abs(directions @ directions.conj().T) > 0.999)


class Calibration:
    """Raises UncalibratedError. `previous` is a calibration to start from."""

    def __init__(self, whole: Geometry, table: Table, previous: "Calibration | None") -> None:
        if table.ships() < FEWEST_SHIPS:
            raise UncalibratedError
        heard = hearing(table.responses)
        self._live: NDArray[np.bool_] = np.mean(heard, axis=0) > 0.5
        self.dead: list[int] = np.flatnonzero(~self._live).tolist()
        if previous and previous.dead != self.dead:
            previous = None
        self.geometry: Geometry = previous.geometry if previous else self._survivors(whole)
        table = table.rows(heard[:, self._live].all(axis=1))
        if table.ships() < FEWEST_SHIPS:
            raise UncalibratedError
        table = replace(table, responses=table.responses[:, self._live])

        self.gains: Complexes
        offset_m = previous.offset.metres if previous else np.zeros(2)
        found = None
        if not offset_m.any() and table.ships() >= SHIPS_TO_PLACE:
            found = find_offset(self.geometry, table)
        if previous and found is None:
            self.gains, rounds = previous.gains, 1
        else:
            offset_m = offset_m if found is None else found
            self.gains, rounds = guess_gains(self.geometry, table.seen_from(offset_m)), FIRST_ROUNDS
        # The gains and the station's place each rest on the other.
        for _ in range(PLACING_ROUNDS):
            placed = table.seen_from(offset_m)
            self.gains, self._covariances = refine_gains(self.geometry, placed, self.gains, rounds)
            seen = compare(self.geometry, placed, self.gains)
            ships = placed.rows(seen.agree)
            if ships.ships() < FEWEST_SHIPS:
                break
            self._fit_site(ships, seen, offset_m)
            if self.offset.is_near(offset_m):
                break
            offset_m = self.offset.metres
        #: The ships that agree, and the bearing that each last claimed.
        self.honest: dict[int, float] = dict(
            zip(ships.mmsis.tolist(), ships.claimed_deg, strict=True)
        )
        self._require_support(placed, seen, LATER_AGREEMENT if previous else FIRST_AGREEMENT)

        far_out = ~seen.agree & (seen.misfits < WORST_MISFIT)
        far_out[far_out] = ~np.tril(_one_transmitter(placed.responses[far_out]), -1).any(axis=1)
        self._bends.allow_for(placed.claimed_deg[far_out], seen.deviations_deg[far_out])
        #: For each channel, whether ships have been heard in its band.
        self._taught = SAME_BAND[ships.channels].any(axis=0)
        ordered = np.sort(seen.measured_deg[seen.agree] % 360)
        self._proven = 360 - np.diff(ordered, append=ordered[0] + 360).max() > PROVING_ARC_DEG
        #: A response under other phases would show by its misfit alone.
        self.shows_jumps = len(self.geometry) > 3 and self._worst_misfit(0) < 0.02

    def _fit_site(self, ships: Table, seen: Comparison, offset_m: Reals) -> None:
        self._roughness = seen.roughness
        entry_variances = seen.noises[seen.agree] + UNLEARNT * self._roughness
        variances = self._variance(seen.measured_deg[seen.agree], ships.channels, entry_variances)
        variances += ships.claim_sigmas_deg**2
        self._bends = Bends(ships, seen.deviations_deg[seen.agree], variances, offset_m)
        self.offset: Offset = self._bends.offset

    def _survivors(self, whole: Geometry) -> Geometry:
        if not self.dead:
            return whole
        try:
            return Geometry(whole.places[self._live], whole.facing)
        except InputError:
            raise UncalibratedError(
                f"{name_antennas(self.dead)}, and the rest do not suffice"
            ) from None

    def _require_support(self, table: Table, seen: Comparison, share: float) -> None:
        votes, agree = table.votes(), seen.agree
        # One transmitter that sends for many ships has one vote.
        votes[~agree] /= _one_transmitter(table.responses[~agree]).sum(axis=1)
        supported = (
            len(self.honest) >= FEWEST_SHIPS
            and votes[agree].sum() >= share * votes.sum()
            and np.median(seen.misfits[agree]) < WORST_MISFIT / 3
        )
        can_blame = votes.sum() >= SHIPS_TO_BLAME
        if supported or can_blame:
            numbers = np.flatnonzero(self._live).tolist()
            if fault := find_fault(self.geometry, numbers, table, swaps_only=supported):
                raise UncalibratedError(fault if can_blame else None)
        if not supported:
            raise UncalibratedError(
                "the ships do not fit the array: check the antennas' positions, the station's own, "
                "and that the radio's channels are coherent"
                if can_blame
                else None
            )

    def _variance(
        self, bearings_deg: Reals | float, channels: Any, entry_variances: Reals | float
    ) -> Reals:
        """Of bearings, in square degrees, from that of a unit response's entries and the gains'."""
        rates = self.geometry.rates(bearings_deg, channels)
        steepness = (rates * rates).sum(axis=-1) + 1e-12
        from_gains = (
            np.einsum("...m,...mn,...n", rates, self._covariances[channels], rates) / steepness
        )
        return np.asarray((len(self.geometry) * entry_variances / 2 + from_gains) / steepness)

    def _worst_misfit(self, noise: float) -> float:
        usual = freedom(len(self.geometry)) * (noise + self._roughness)
        return min(0.002 + 10 * usual, WORST_MISFIT)

    def read(self, sighting: Sighting, sway_deg: float) -> Reading:
        """`sway_deg` is allowed for in the verdict, and left out of the standard error."""
        geometry, gains = self.geometry, self.gains[sighting.channel]
        response = sighting.response[self._live] / gains
        power = np.vdot(response, response).real
        if not np.all(np.abs(response) ** 2 > 1e-4 * power / len(gains)):
            return Reading(Verdict.MISFITS)
        response /= math.sqrt(power)
        noise = sighting.variance * np.vdot(1 / gains, 1 / gains).real / len(gains) / power
        measured = geometry.bearing(response, sighting.channel)
        misfit = 1 - abs(np.vdot(geometry.steering(measured, sighting.channel), response)) ** 2
        if not self._taught[sighting.channel]:
            # The phases are borrowed from another band, so a misfit is no sign of a jump.
            if misfit > WORST_MISFIT:
                return Reading()
        elif misfit > max(self._worst_misfit(noise), COLLIDED_MISFIT * sighting.collided):
            return Reading(Verdict.MISFITS)
        entry_variance = max(noise + self._roughness, misfit / freedom(len(geometry)))
        variance = float(
            self._variance(
                measured, sighting.channel, entry_variance - (1 - UNLEARNT) * self._roughness
            )
        )

        # Any other lobe that fits nearly as well leaves the bearing open.
        scan = geometry.scan(response, sighting.channel)
        plausible = geometry.scan_deg[scan < misfit + 12 * entry_variance]
        if (
            len(plausible)
            and np.abs(turn(plausible - measured)).max() > 16 * math.sqrt(variance) + 1
        ):
            return Reading()
        return self._correct(measured, variance, sighting, plausible, sway_deg)

    def read_crowd(self, samples: Complexes, sighting: Sighting) -> Reading | None:
        """The strongest ship's bearing; None unless the samples hold several."""
        channel = sighting.channel
        samples = samples[self._live] / self.gains[channel][:, None]
        try:
            found = self.geometry.sources(samples, channel)
        except ValueError:
            return Reading()
        if len(found.powers) < 2:
            return None if len(found.powers) else Reading()
        strongest = np.argmax(found.powers)
        beams = unit(np.linalg.pinv(self.geometry.steering(found.angles_deg, channel).T) @ samples)
        # Coherent sources are one ship with an echo, or with phases that have jumped.
        if np.sort(np.abs(beams @ beams[strongest].conj()))[-2] > 0.7:
            return None
        measured = float(found.angles_deg[strongest])
        variance = found.sigmas_deg[strongest] ** 2 + self._variance(
            measured, channel, self._roughness
        )
        return self._correct(
            measured, float(variance), sighting._replace(collided=True), np.empty(0), 0
        )

    def _correct(
        self,
        measured: float,
        variance: float,
        sighting: Sighting,
        plausible: Reals,
        sway_deg: float,
    ) -> Reading:
        mmsi = sighting.mmsi
        if sighting.collided:
            variance *= (COLLIDED_FAILED_SPREAD if mmsi is None else COLLIDED_SPREAD) ** 2
        # A line's two ends can look alike, and a large error may carry a ship across.
        if self.geometry.is_near_end(measured, 2 * math.hypot(sway_deg, self._bends.scatter_deg)):
            return Reading()
        bend = self._bends.straighten(measured, mmsi)
        variance = variance * bend.stretch**2 + bend.variance
        sigma = math.sqrt(variance + bend.unseen_variance)
        worst = math.hypot(WORST_SIGMA_DEG, self._bends.scatter_deg)
        if sigma > worst or (bend.gap_deg > NEAR_DEG and not self._proven):
            return Reading()
        reading = Reading(Verdict.NONE, float(measured + bend.correction_deg) % 360, sigma)
        if not (claim := sighting.claim and sighting.claim.seen_from(self.offset.metres.tolist())):
            return reading

        claimed = self.geometry.fold(claim.bearing_deg)
        deviation = float(turn(claimed - measured - bend.correction_deg))
        tolerance = min(4 * math.hypot(sigma, sway_deg) + 1, BEND_ALLOWANCE_DEG)
        if abs(deviation) < tolerance + claim.slack_deg:
            reading = reading._replace(verdict=Verdict.AGREES)
        elif claim.binding:
            # Were the ship honest, the bend in the direction that it claims would apply.
            if_honest = max(variance, self._bends.variance_at(claimed, mmsi)) + sway_deg**2
            allowance = BEND_ALLOWANCE_DEG + claim.slack_deg + self.offset.slack_deg(claim)
            if abs(deviation) > allowance + 3 * math.sqrt(if_honest) and not np.any(
                np.abs(turn(plausible + bend.correction_deg - claimed)) < allowance
            ):
                reading = reading._replace(verdict=Verdict.CONTRADICTS)
        if self.geometry.is_behind(claim.bearing_deg) and reading.verdict != Verdict.CONTRADICTS:
            # Either the ship is behind the line, or it is at the mirror image and lies.
            return Reading(Verdict.BEHIND)
        if not claim.binding:
            return reading
        spread = math.hypot(math.sqrt(variance), math.degrees(claim.sigma_m / claim.range_m))
        placing = math.degrees(self.offset.sigma_m(claim.bearing_deg + 90) / claim.range_m)
        unseen = math.sqrt(bend.unseen_variance)
        return reading._replace(deviation=Deviation(deviation, spread, unseen, placing))
