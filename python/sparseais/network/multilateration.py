# SPDX-License-Identifier: GPL-3.0-or-later
"""What one burst's arrivals and bearings say of where it was sent. Each row is a burst."""

from typing import NamedTuple, Self

import numpy as np

from .earth import Flags, Floats, Planes, Whole, drop_m

#: No ship is heard from further away, but for ducting.
HORIZON_M = 200e3
# A second solution that fits within this chi-square leaves the place in doubt.
_RIVAL_MISFIT = 12.0
_RIVAL_SIGMAS = 5.0
_ITERATIONS = 12
_TURNS = np.exp(2j * np.pi * np.arange(6) / 6)
# In units of the stations' spread: the middle, among them, and well outside.
_STARTS = np.concatenate([[0.01 + 0.02j], 0.8 * _TURNS[::2], 3 * _TURNS[1::2]])
# As multiples of the nearest station's place. The lines bend sharply there, and often cross twice.
_NEAR_STARTS = np.array([0.8, 1.01, 1.3, 4, 1 + 0.3j, 1 - 0.3j])
_LEAST_SPREAD_M = 2000.0
_EYE = np.eye(2)


class Evidence(NamedTuple):
    """By burst and seat. A weight is the inverse of a variance, and zero for no measurement."""

    #: The stations: earth-centred, or on each burst's plane.
    sites: Floats
    #: The ranges, but for one unknown length that all share.
    ranges_m: Floats
    range_weights: Floats
    #: In radians clockwise from north. The last axis holds a bearing and its mirror.
    bearings: Floats
    bearing_weights: Floats
    #: The weights of those errors alone that stay the same from burst to burst.
    lasting_range_weights: Floats

    def take(self, rows: Whole | Flags) -> Self:
        return type(self)(*(field[rows] for field in self))

    def on(self, planes: Planes) -> Self:
        bearings = self.bearings
        if self.bearing_weights.any():
            # Meridians converge, so a station's north is not the plane's.
            x, y, z = np.moveaxis(self.sites, -1, 0)
            north = np.stack([-x * z, -y * z, x**2 + y**2], axis=-1) @ planes.axes
            bearings = bearings + np.arctan2(north[..., 0], north[..., 1])[..., None]
        return self._replace(sites=planes.local(self.sites), bearings=bearings)

    def lasting(self) -> Self:
        # Half of a bearing's error is its array's calibration, or a reflection.
        weights = self.lasting_range_weights
        return self._replace(range_weights=weights, bearing_weights=4 * self.bearing_weights)

    @property
    def lines(self) -> Whole:
        """How many lines of position each burst gives."""
        timed = np.count_nonzero(self.range_weights, axis=1)
        return np.asarray(np.maximum(timed - 1, 0) + np.count_nonzero(self.bearing_weights, axis=1))

    @property
    def used(self) -> Flags:
        return self.range_weights + self.bearing_weights > 0

    def middles(self) -> Floats:
        return np.asarray(self.sites.mean(axis=1, where=self.used[..., None]))


class Quadratic(NamedTuple):
    """Chi-square at a step d from some place: misfit - 2 pull.d + d.information.d."""

    misfit: Floats
    pull: Floats
    information: Floats

    def moved(self, step: Floats) -> "Quadratic":
        turned = times(self.information, step)
        misfit = self.misfit - np.sum((2 * self.pull - turned) * step, axis=-1)
        return Quadratic(misfit, self.pull - turned, self.information)

    def given(self, covariance: Floats) -> tuple[Floats, Floats]:
        """If that place was expected with this covariance: the best step, and the surprise."""
        step = times(covariance @ inverse(_EYE + self.information @ covariance), self.pull)
        return step, self.misfit - np.sum(step * self.pull, axis=-1)


def times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def determinant(matrices: Floats) -> Floats:
    return matrices[..., 0, 0] * matrices[..., 1, 1] - matrices[..., 0, 1] * matrices[..., 1, 0]


def inverse(matrices: Floats) -> Floats:
    """Of 2 by 2 matrices, several times quicker than LAPACK's."""
    adjugate = matrices[..., ::-1, ::-1].swapaxes(-1, -2) * [[1, -1], [-1, 1]]
    return np.asarray(adjugate / determinant(matrices)[..., None, None])


def covariance_of(information: Floats) -> Floats:
    """Along a line of position, it is as wide as the horizon."""
    return inverse(information + _EYE / HORIZON_M**2)


def spread_m(covariance: Floats) -> Floats:
    return np.asarray(np.sqrt(np.abs(covariance[..., 0, 0] + covariance[..., 1, 1])))


def too_surprising(surprise: Floats, lines: Whole) -> Flags:
    """Beyond what chi-square with so many degrees of freedom reaches five times in a million."""
    return np.asarray(surprise > 14 + lines + 6 * np.sqrt(np.maximum(lines, 0)))


def residuals(evidence: Evidence, at: Floats) -> tuple[Floats, Floats, Floats]:
    """The ranges' errors, and the vectors and distances from the stations."""
    ahead = at[:, None] - evidence.sites[..., :2]
    below = evidence.sites[..., 2] + drop_m(*at.T)[:, None]
    distance = np.sqrt(ahead[..., 0] ** 2 + ahead[..., 1] ** 2 + below**2 + 1)
    return evidence.ranges_m - distance, ahead, distance


def bearing_errors(evidence: Evidence, ahead: Floats) -> Floats:
    expected = np.arctan2(ahead[..., 0], ahead[..., 1])
    both = (evidence.bearings - expected[..., None] + np.pi) % (2 * np.pi) - np.pi
    return np.where(np.abs(both[..., 0]) <= np.abs(both[..., 1]), both[..., 0], both[..., 1])


def linearise(evidence: Evidence, at: Floats) -> Quadratic:
    errors, ahead, distance = residuals(evidence, at)
    weights = evidence.range_weights[:, None]
    columns = np.concatenate([ahead / distance[..., None], errors[..., None]], axis=-1)
    # The moment of sending is unknown, so only differences from the mean count.
    columns -= weights @ columns / (weights.sum(axis=2, keepdims=True) + 1e-300)
    normal = (columns.swapaxes(1, 2) * weights) @ columns
    if evidence.bearing_weights.any():
        across = ahead[..., ::-1] * [1, -1] / distance[..., None] ** 2
        columns = np.concatenate([across, bearing_errors(evidence, ahead)[..., None]], axis=-1)
        normal += (columns.swapaxes(1, 2) * evidence.bearing_weights[:, None]) @ columns
    return Quadratic(normal[:, 2, 2], normal[:, :2, 2], normal[:, :2, :2])


def without_worst(evidence: Evidence, at: Floats) -> Evidence:
    """Leaves out each burst's one measurement that is furthest from what this place implies."""
    errors, ahead, _ = residuals(evidence, at)
    weights = np.concatenate([evidence.range_weights, evidence.bearing_weights], axis=1)
    timed = evidence.range_weights > 0
    ordered = np.sort(np.where(timed, errors, np.inf), axis=1)
    row = np.arange(len(at))
    middle = np.where(timed.any(axis=1), ordered[row, (timed.sum(axis=1) - 1) // 2], 0)
    errors = np.concatenate([errors - middle[:, None], bearing_errors(evidence, ahead)], axis=1)
    weights[row, (weights * errors**2).argmax(axis=1)] = 0
    ranges, bearings = np.split(weights, 2, axis=1)
    return evidence._replace(range_weights=ranges, bearing_weights=bearings)


def solve(evidence: Evidence) -> tuple[Floats, Flags]:
    """Each burst's best point, from no guess at all, and whether it fits and has no rival."""
    planes = Planes(evidence.middles())
    evidence = evidence.on(planes)
    reach = np.hypot(evidence.sites[..., 0], evidence.sites[..., 1]) * evidence.used
    spread = np.maximum(reach.max(axis=1), _LEAST_SPREAD_M)
    count, row = len(spread), np.arange(len(spread))
    first = np.where(evidence.range_weights > 0, evidence.ranges_m, np.inf).argmin(axis=1)
    nearest = evidence.sites[row, first, :2] @ [1, 1j]
    starts = np.hstack([spread[:, None] * _STARTS, nearest[:, None] * _NEAR_STARTS]).ravel()
    tries = len(_STARTS) + len(_NEAR_STARTS)
    at = np.column_stack([starts.real, starts.imag])
    many = evidence.take(np.repeat(row, tries))
    at, fit = _descend(many, at, np.repeat(spread, tries) / 2)
    misfit = fit.misfit.reshape(count, -1)
    best = row * tries + misfit.argmin(axis=1)
    apart = at.reshape(count, -1, 2) - at[best, None]
    distinct = np.sum(apart * times(fit.information[best, None], apart), -1) > _RIVAL_SIGMAS**2
    least = misfit.min(axis=1)
    rivalled = (distinct & (misfit < least[:, None] + _RIVAL_MISFIT)).any(axis=1)
    return planes.on_sea(at[best]), ~rivalled & ~too_surprising(least, evidence.lines - 2)


def _descend(evidence: Evidence, at: Floats, stride_m: Floats) -> tuple[Floats, Quadratic]:
    """Levenberg's method: plain Gauss-Newton swings to and fro beside a station."""
    fit = linearise(evidence, at)
    for _ in range(_ITERATIONS):
        damping = np.hypot(*fit.pull.T) / stride_m / 4 + 1 / HORIZON_M**2
        step = times(inverse(fit.information + damping[:, None, None] * _EYE), fit.pull)
        tried = linearise(evidence, at + step)
        # A valley that runs on past the horizon is a rival all the same, so it ends there.
        better = (tried.misfit < fit.misfit) & (np.hypot(*(at + step).T) < HORIZON_M)
        at[better] += step[better]
        for kept, new in zip(fit, tried, strict=True):
            kept[better] = new[better]
        stride_m = np.where(better, 2 * stride_m, np.hypot(*step.T) / 12 + 1)
    return at, fit
