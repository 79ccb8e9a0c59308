# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives each transmission its fix, and its claim a verdict."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from .arrivals import FOLDS, Arrivals, History, tabulate, turns
from .earth import Floats, Planes, to_degrees
from .hearing import Fix, Transmission
from .links import Links
from .members import Member
from .multilateration import (
    Evidence,
    bearing_errors,
    inverse,
    linearise,
    residuals,
    spread_m,
    times,
    too_surprising,
)
from .places import Places
from .surveyor import Surveyor
from .tracks import MAX_SHIPS, Fixes, Tracks

#: A vaguer fix is not given, and one vaguer than the second does not bear a claim out.
VAGUEST_FIX_M, VAGUEST_WITNESS_M = 1000.0, 500.0
# A claim is borne out within so many standard errors of its fix, and false beyond the second.
_AGREES_SIGMAS, _CONTRADICTS_SIGMAS = 4.0, 5.5
# A false claim must also fit its bursts this badly, in chi-square summed with this memory.
_FALSE_MISFIT, _MISFIT_KEPT = 25.0, 0.8
# The clocks are taken as straight over this long.
_BATCH_S = 2.0
# A ship that was caught teaches no clock for this long.
_SUSPECT_S = 240.0
# One report of each ship is kept in this time, for finding links and stations.
_KEPT_EVERY_S = 1.5
# Reflections add this to a bearing's error, in radians.
_LEAST_BEARING_SIGMA = np.radians(0.3)
# Of a link's error, this share of the variance outlasts a track's averaging.
_LASTING_CLOCK_SHARE = 0.25
_VERDICTS = "unknown", "consistent", "mismatch"


class Fixer:
    def __init__(self, members: Mapping[str, Member]) -> None:
        self._members = members
        self.places, self._history = Places(), History()
        self.links = Links(self.places, self._history)
        self._tracks = Tracks()
        self.surveyor = Surveyor(self.places, self._history, self.links, self._tracks)
        self._serial = 0
        #: Rows by MMSI, the longest silent first. They are dealt in turn, and so fill the folds.
        self._ships: OrderedDict[int, int] = OrderedDict()
        self._caught_s = np.full(MAX_SHIPS, -np.inf)
        self._kept_s = np.full(MAX_SHIPS, -np.inf)
        #: A bit for each of a ship's last claims, set if its own burst refuted it.
        self._refuted = np.zeros(MAX_SHIPS, np.uint8)
        self._credible = np.zeros(MAX_SHIPS, bool)
        #: By how much its last claims fitted their bursts worse than true ones would.
        self._misfit = np.zeros(MAX_SHIPS)

    def restart(self, member: Member) -> None:
        self.places.since[member.number] = self._serial + 1
        self.links.drop(member.number)

    def locate(self, transmissions: Sequence[Transmission]) -> None:
        """They come in order of time."""
        first_s = transmissions[0].time_s if transmissions else 0.0
        for _, batch in groupby(transmissions, lambda each: (each.time_s - first_s) // _BATCH_S):
            self._serial += 1
            chosen, arrivals = tabulate([*batch], self._members, self._row_of, self._serial)
            if chosen:
                self._teach(arrivals)
                self._locate(chosen, arrivals)

    def _row_of(self, mmsi: int) -> int:
        if (row := self._ships.get(mmsi)) is not None:
            self._ships.move_to_end(mmsi)
            return row
        row = len(self._ships) if len(self._ships) < MAX_SHIPS else self._ships.popitem(False)[1]
        self._ships[mmsi] = row
        self._tracks.forget(row)
        self._caught_s[row], self._refuted[row], self._misfit[row] = -np.inf, 0, 0
        self._credible[row] = False
        return row

    def _teach(self, arrivals: Arrivals) -> None:
        reports = arrivals[arrivals["binding"]]
        ships, time_s = reports["ship"], reports["time_s"]
        kept = np.abs(time_s - self._kept_s[ships]) > _KEPT_EVERY_S
        self._kept_s[ships[kept]] = time_s[kept]
        self._history.add(reports[kept])
        known = slice(len(self._ships))
        caught = self._caught_s[known] > arrivals["time_s"][0] - _SUSPECT_S
        self.links.teach(reports, np.where(caught, -1, self._credible[known]))

    def _locate(self, transmissions: list[Transmission], arrivals: Arrivals) -> None:
        evidence = self._evidence(arrivals)
        useful = np.flatnonzero(evidence.lines)
        turn = turns(arrivals["ship"][useful])
        for number in range(turn.max(initial=-1) + 1):
            rows = useful[turn == number]
            some, theirs = arrivals[rows], evidence.take(rows)
            fixes = self._tracks.follow(some, theirs)
            sigma_m = spread_m(fixes.covariance)
            fixes.found[:] &= sigma_m < VAGUEST_FIX_M
            verdicts = self._judge(some, theirs, fixes)
            places = np.column_stack([to_degrees(fixes.points), sigma_m])
            results = rows.tolist(), fixes.found.tolist(), places.tolist(), verdicts
            for row, found, place, verdict in zip(*results, strict=True):
                transmissions[row].fix = Fix(*place) if found else None
                transmissions[row].position_check = verdict

    def _evidence(self, arrivals: Arrivals) -> Evidence:
        stations, places = arrivals["station"], self.places
        ranges_m, clocks = self.links.align(arrivals)
        bearings = arrivals["bearing"]
        pointing = 1 / (bearings[..., 1] ** 2 + _LEAST_BEARING_SIGMA**2)
        evidence = Evidence(
            places.points[stations, arrivals["ship"][:, None] % FOLDS],
            np.nan_to_num(ranges_m),
            np.nan_to_num(1 / (arrivals["sigma_m"] ** 2 + places.variance(stations) + clocks)),
            np.nan_to_num(bearings[..., ::2]),
            np.nan_to_num(pointing) * places.usable[stations],
            np.nan_to_num(1 / (places.lasting_variance(stations) + _LASTING_CLOCK_SHARE * clocks)),
        )
        if evidence.bearing_weights.any():
            binding = arrivals["binding"]
            self._try_arrays(arrivals[binding], evidence.take(binding))
            evidence.bearing_weights[:] *= places.bearings_trusted(stations)
        places.served[stations[evidence.used]] = True
        seats = (stations >= 0).sum(axis=1).max()
        return Evidence(*(field[:, :seats] for field in evidence))

    def _try_arrays(self, reports: Arrivals, evidence: Evidence) -> None:
        """An array that has been turned points at nobody's claim."""
        local = evidence.on(Planes(reports["claim"]))
        _, ahead, distance = residuals(local, np.zeros((len(reports), 2)))
        slack = reports["slack_m"][:, None] / distance
        beyond = np.maximum(np.abs(bearing_errors(local, ahead)) - slack, 0)
        agree = beyond**2 * local.bearing_weights < _AGREES_SIGMAS**2
        # A ship that lies would count against the array each time that it spoke.
        counted = (local.bearing_weights > 0) & (self._refuted[reports["ship"]] < 4)[:, None]
        self.places.learn_bearings(reports["station"][counted], agree[counted])

    def _judge(self, arrivals: Arrivals, evidence: Evidence, fixes: Fixes) -> list[str]:
        verdicts = np.zeros(len(arrivals), int)
        rows = np.flatnonzero(np.isfinite(arrivals["claim"][:, 0]))
        claims, evidence = arrivals[rows], evidence.take(rows)
        found, confirmed = fixes.found[rows], fixes.confirmed[rows]
        points, covariance = fixes.points[rows], fixes.covariance[rows]
        planes, ships = Planes(claims["claim"]), claims["ship"]
        slack: Floats = (claims["slack_m"][:, None, None] / 3) ** 2 * np.eye(2)

        _, surprise = linearise(evidence.on(planes), np.zeros((len(rows), 2))).given(slack)
        refuted = too_surprising(surprise, evidence.lines)
        # One arrival can be wrong by itself, so without a fix it takes two bursts.
        again = refuted & (self._refuted[ships] & 0b111 > 0)
        self._refuted[ships] = self._refuted[ships] << 1 | refuted
        self._credible[ships] = ~refuted
        # Lines can cross twice, and a track can follow the wrong crossing.
        excess = np.minimum(surprise - evidence.lines, 2 * _FALSE_MISFIT)
        self._misfit[ships] = _MISFIT_KEPT * self._misfit[ships] + excess
        confirmed &= self._misfit[ships] > _FALSE_MISFIT

        off = planes.local(points[:, None])[:, 0]
        sigmas_squared = np.sum(off[:, :2] * times(inverse(covariance + slack), off[:, :2]), axis=1)
        # A claim on the far side of the earth lies straight below its fix.
        sigmas_squared += (off[:, 2] / VAGUEST_FIX_M) ** 2
        far = sigmas_squared > _CONTRADICTS_SIGMAS**2
        mismatch = np.where(found, far & (confirmed | again), again) & claims["binding"]
        witnessed = found & (spread_m(covariance) < VAGUEST_WITNESS_M)
        consistent = witnessed & (sigmas_squared < _AGREES_SIGMAS**2)
        verdicts[rows] = consistent + 2 * mismatch
        self._caught_s[ships[mismatch]] = claims["time_s"][mismatch]
        self._caught_s[ships[consistent]] = -np.inf
        return [_VERDICTS[verdict] for verdict in verdicts.tolist()]
