# SPDX-License-Identifier: GPL-3.0-or-later
"""Each transmitter's place, filtered along its track. No claimed position ever enters it.

Three models of motion compete for each ship, as interacting multiple models: it lies still, it
moves at the speed and course that it reports, or it moves as it likes. The measurements alone
decide among them, so a false speed only loses its model the vote.
"""

from typing import NamedTuple

import numpy as np

from .arrivals import Arrivals
from .earth import Flags, Floats, Planes, Whole, length
from .multilateration import (
    HORIZON_M,
    Evidence,
    Quadratic,
    covariance_of,
    determinant,
    inverse,
    linearise,
    solve,
    spread_m,
    times,
    too_surprising,
    without_worst,
)

#: Beyond so many transmitters, the one that has been silent longest loses its track.
MAX_SHIPS = 65_536
_STILL, _REPORTED, _FREE = range(3)
_FIRST_SHARES = np.array([0.3, 0.5, 0.2])
# The mean time for which a model holds.
_SOJOURN_S = 900.0
# A ship at anchor swings: m²/s.
_SWING = 1.0
# A ship under way: its acceleration in m²/s³, and its speed before that is measured.
_MANOEUVRE, _FIRST_SPEED_M_S = 0.02, 5.0
# A reported velocity errs by this share of itself, for about this long.
_REPORT_ERROR, _REPORT_ERROR_S = 0.04, 60.0
# A track vaguer than this is too far from linear to filter.
_VAGUEST_M = 3000.0
# So is a first fix whose error is this share of its distance from the stations.
_BENT_SHARE = 0.12
# A track ends when its bursts fit this much worse than they should, summed with this memory.
_WORST_MISFIT, _MISFIT_KEPT = 40.0, 0.9
# So many bursts in a row that come from elsewhere end a track.
_MOST_STRIKES = 2
_GEOMETRY_GAIN = 0.2
_EYE = np.eye(2)

_TRACK = np.dtype(
    [
        ("bursts", "i4"),
        ("strikes", "i4"),
        ("misfit", "f8"),
        ("time_s", "f8"),
        ("point", "f8", 3),
        # By model: metres east and north of that point, and the velocity.
        ("state", "f8", (3, 4)),
        ("covariance", "f8", (3, 4, 4)),
        ("shares", "f8", 3),
        ("reported", "f8", 2),
        # The information that the lasting errors leave, averaged over its last bursts.
        ("geometry", "f8", (2, 2)),
    ]
)


class Fixes(NamedTuple):
    """By burst."""

    found: Flags
    points: Floats
    #: East and north, with the errors that do not average away.
    covariance: Floats
    #: Whether more measurements agree with it than it took to find it.
    confirmed: Flags


class Tracks:
    def __init__(self) -> None:
        self._tracks: Arrivals = np.zeros(MAX_SHIPS, _TRACK)

    def forget(self, ship: int) -> None:
        self._tracks["bursts"][ship] = 0

    def forget_around(self, point: Floats) -> None:
        """Those that a station there may have misled."""
        alive = np.flatnonzero(self._tracks["bursts"])
        self._tracks["bursts"][alive[length(self._tracks["point"][alive] - point) < HORIZON_M]] = 0

    def follow(self, arrivals: Arrivals, evidence: Evidence) -> Fixes:
        """At most one burst of each ship, and each with a line of position."""
        count = len(arrivals)
        fixes = Fixes(
            np.zeros(count, bool),
            evidence.middles(),
            np.tile(_EYE, (count, 1, 1)),
            np.zeros(count, bool),
        )
        known = np.flatnonzero(self._tracks["bursts"][arrivals["ship"]])
        if len(known):
            self._continue(arrivals[known], evidence.take(known), fixes, known)
        fresh = np.flatnonzero(~fixes.found & (evidence.lines >= 2))
        if len(fresh):
            self._begin(arrivals[fresh], evidence.take(fresh), fixes, fresh)
        return fixes

    def _continue(self, arrivals: Arrivals, evidence: Evidence, fixes: Fixes, at: Whole) -> None:
        ships = arrivals["ship"]
        tracks = self._tracks[ships]
        planes = Planes(tracks["point"])
        evidence = evidence.on(planes)
        _predict(tracks, arrivals)
        expected, spread = _pooled_place(tracks)
        fit, surprise = _fit(evidence, expected, spread)
        astray = too_surprising(surprise, evidence.lines)
        tracks["misfit"] *= _MISFIT_KEPT
        tracks["misfit"] += np.where(astray, 0, surprise - evidence.lines)
        if (again := np.flatnonzero(astray & (evidence.lines > 2))).size:
            fewer = without_worst(evidence.take(again), expected[again])
            refit, surprise = _fit(fewer, expected[again], spread[again])
            for whole, part in zip(fit, refit, strict=True):
                whole[again] = part
            astray[again] = too_surprising(surprise, fewer.lines)

        _correct(tracks, fit)
        place, covariance = _pooled_place(tracks)
        geometry = linearise(evidence.lasting(), place).information
        tracks["geometry"] += _GEOMETRY_GAIN * (geometry - tracks["geometry"])
        tracks["point"] = planes.on_sea(place)
        tracks["state"][..., :2] -= place[:, None]
        tracks["bursts"] += 1
        tracks["strikes"] = 0

        vague = ~(spread_m(spread) < _VAGUEST_M) | (tracks["misfit"] > _WORST_MISFIT)
        good = ~astray & ~vague
        self._tracks[ships[good]] = tracks[good]
        self._tracks["strikes"][ships[astray]] += 1
        self._tracks["bursts"][ships[vague | (self._tracks["strikes"][ships] >= _MOST_STRIKES)]] = 0
        fixes.found[at], fixes.points[at] = good, tracks["point"]
        fixes.covariance[at] = covariance + covariance_of(tracks["geometry"])
        fixes.confirmed[at] = good & (evidence.lines >= 2)

    def _begin(self, arrivals: Arrivals, evidence: Evidence, fixes: Fixes, at: Whole) -> None:
        """Locates each burst by itself, and starts a track where there is none."""
        points, sound = solve(evidence)
        local, here = evidence.on(Planes(points)), np.zeros((len(points), 2))
        covariance = covariance_of(linearise(local, here).information)
        geometry = linearise(local.lasting(), here).information
        distance_m = length(evidence.sites - points[:, None]).mean(axis=1, where=evidence.used)
        sound &= spread_m(covariance) < np.minimum(_VAGUEST_M, _BENT_SHARE * distance_m)
        untracked = self._tracks["bursts"][arrivals["ship"]] == 0
        redundant = evidence.lines > 2
        # Against a track, two lines that cross are more likely one bad arrival than a second ship.
        fixes.found[at], fixes.points[at] = sound & (untracked | redundant), points
        fixes.covariance[at] = covariance + covariance_of(geometry)
        fixes.confirmed[at] = sound & redundant

        new = np.zeros(len(points), _TRACK)
        new["bursts"], new["time_s"], new["point"] = 1, arrivals["time_s"], points
        new["covariance"][..., :2, :2] = covariance[:, None]
        new["covariance"][:, _FREE, 2:, 2:] = _FIRST_SPEED_M_S**2 * _EYE
        new["shares"], new["reported"] = _FIRST_SHARES, arrivals["velocity"]
        new["geometry"] = geometry
        self._tracks[arrivals["ship"][sound & untracked]] = new[sound & untracked]


def _pooled(shares: Floats, state: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of mixtures. Shares are by ship, mixture and model."""
    mean = shares @ state
    apart = state[:, None] - mean[:, :, None]
    within = (shares @ covariance.reshape(*state.shape[:2], -1)).reshape(*mean.shape, -1)
    return mean, within + (apart * shares[..., None]).swapaxes(-1, -2) @ apart


def _pooled_place(tracks: Arrivals) -> tuple[Floats, Floats]:
    places, covariances = tracks["state"][..., :2], tracks["covariance"][..., :2, :2]
    mean, covariance = _pooled(tracks["shares"][:, None], places, covariances)
    return mean[:, 0], covariance[:, 0]


def _predict(tracks: Arrivals, arrivals: Arrivals) -> None:
    later_s = arrivals["time_s"] - tracks["time_s"]
    passed = np.abs(later_s)
    changed = -np.expm1(-(passed + 0.1) / _SOJOURN_S)[:, None, None]
    flows = ((1 - changed) * np.eye(3) + changed / 3) * tracks["shares"][:, None]
    tracks["shares"] = shares = flows.sum(axis=2)
    state, covariance = _pooled(flows / shares[..., None], tracks["state"], tracks["covariance"])

    now = np.where(np.isnan(arrivals["velocity"]), tracks["reported"], arrivals["velocity"])
    before = np.where(np.isnan(tracks["reported"]), now, tracks["reported"])
    tracks["reported"], tracks["time_s"] = now, arrivals["time_s"]
    now, before = np.nan_to_num(now), np.nan_to_num(before)
    state[:, _STILL, 2:], state[:, _REPORTED, 2:] = 0, (now + before) / 2
    covariance[:, :_FREE, 2:] = covariance[:, :_FREE, :, 2:] = 0

    motion = np.tile(np.eye(4), (len(passed), 1, 1, 1))
    motion[:, 0, 0, 2] = motion[:, 0, 1, 3] = later_s
    state = times(motion, state)
    covariance = motion @ covariance @ motion.swapaxes(-1, -2)
    state[:, _REPORTED, 2:] = now

    noise = np.zeros((len(passed), 3, 2, 2))
    noise[:, :, 0, 0] = _SWING * passed[:, None]
    misreported = (_REPORT_ERROR * np.hypot(*now.T)) ** 2 * passed * (passed + _REPORT_ERROR_S)
    noise[:, _REPORTED, 0, 0] += misreported + (np.hypot(*(now - before).T) * passed / 3) ** 2
    # What a ship's velocity may be, should it turn out to move freely after all.
    noise[:, :_FREE, 1, 1] = 2.0**2
    powers = np.array([[3, 2], [2, 1]])
    noise[:, _FREE] += _MANOEUVRE * passed[:, None, None] ** powers / powers
    covariance[..., ::2, ::2] += noise
    covariance[..., 1::2, 1::2] += noise
    tracks["state"], tracks["covariance"] = state, covariance


def _fit(evidence: Evidence, expected: Floats, spread: Floats) -> tuple[Quadratic, Floats]:
    """Chi-square about the plane's origin, linearised near its best place, and the surprise."""
    step, _ = linearise(evidence, expected).given(spread)
    fit = linearise(evidence, expected + step)
    return fit.moved(-expected - step), fit.moved(-step).given(spread)[1]


def _correct(tracks: Arrivals, fit: Quadratic) -> None:
    state, covariance = tracks["state"], tracks["covariance"]
    own = Quadratic(*(part[:, None] for part in fit)).moved(state[..., :2])
    widening = _EYE + own.information @ covariance[..., :2, :2]
    gain = covariance[..., :2] @ inverse(widening)
    step = times(gain, own.pull)
    cost = own.misfit - np.sum(step[..., :2] * own.pull, axis=-1) + np.log(determinant(widening))
    shares = tracks["shares"] * np.exp((cost.min(axis=1, keepdims=True) - cost) / 2)
    covariance = covariance - gain @ own.information @ covariance[..., :2, :]
    tracks["shares"] = shares / shares.sum(axis=1, keepdims=True)
    tracks["state"] = state + step
    tracks["covariance"] = (covariance + covariance.swapaxes(-1, -2)) / 2
