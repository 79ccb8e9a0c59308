# SPDX-License-Identifier: GPL-3.0-or-later
"""How the site bends bearings, by direction: a Gaussian process through the honest ships.

The station's offset is fitted with it, since either would pass for the other if fitted alone.
"""

from itertools import product, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .geometry import Reals, turn
from .placing import ADOPTING_EVIDENCE, PRIOR_SIGMA_M, Offset, levers
from .sightings import Table

# The candidates, in degrees: the bends' size, the angle over which they change, and the scatter
# between ships in one direction.
SIZES, WIDTHS, SCATTERS = (0.5, 2.5, 8), (6, 12, 30), (0.03, 0.3, 1, 3, 8)
STRAIGHT = (0.01, WIDTHS[-1], 0)
# The standard error in a direction at least `UNSEEN_GAP_DEG` from every known ship.
UNSEEN_SIGMA_DEG, UNSEEN_GAP_DEG = 6, 25
NEIGHBOURHOOD_DEG = 5
MOST_STRETCH = 5
# On a rough site, the other ships predict a typical ship's bend no better than this.
ROUGH_DEG = 2
# There, the scatter must cover this share of all ships, which a Gaussian does within so many
# standard errors. The rest may be liars.
COVERED, COVERING_SIGMAS, WIDEST_SCATTER_DEG = 0.8, 1.28, 15


class Bend(NamedTuple):
    #: To add to a measured bearing.
    correction_deg: float
    #: Degrees of true bearing per degree measured.
    stretch: float
    variance: float
    #: To the nearest other ship that is known.
    gap_deg: float
    #: However straight the rest of the site is, something may stand in this direction.
    unseen_variance: float


def _kernel(apart_deg: Reals, size: float, width: float) -> Reals:
    return np.asarray(
        size**2 * np.exp((np.cos(np.radians(apart_deg)) - 1) / np.radians(width) ** 2)
    )


def _in_line_with_neighbours(
    apart: Reals, deviations: Reals, variances: Reals
) -> NDArray[np.bool_]:
    nearest = np.argsort(np.abs(apart), axis=1)[:, :5]
    others = np.median(deviations[nearest[:, 1:]], axis=1)
    squares = (deviations - others) ** 2
    return np.asarray(squares < 40 * np.median(squares) + 16 * variances)


class _Model(NamedTuple):
    #: The negative log likelihood.
    cost: float
    size: float
    width: int
    scatter: float


def _likeliest(shapes: dict[int, Reals], deviations: Reals, others: Reals) -> _Model:
    """`others` is the covariance of what the deviations hold besides the bends."""
    # Bordered by the deviations, the factor's last row is their whitened form.
    bordered = np.diag(np.full(len(deviations) + 1, 1e18))
    bordered[-1, :-1] = deviations

    def model(size: float, width: int, scatter: float) -> _Model:
        bordered[:-1, :-1] = size**2 * shapes[width] + others + scatter**2 * np.eye(len(others))
        factor = np.linalg.cholesky(bordered)
        cost = np.sum(factor[-1, :-1] ** 2) / 2 + np.sum(np.log(np.diag(factor)[:-1]))
        return _Model(float(cost), size, width, scatter)

    if deviations @ np.linalg.solve(others, deviations) < 2 * len(deviations):
        return model(*STRAIGHT)
    return min(starmap(model, product(SIZES, WIDTHS, SCATTERS)))


class Bends:
    """The deviation, claimed less measured, is modelled over the claimed bearing, in which it is
    smooth. A measured bearing is then traced back through it."""

    def __init__(
        self, ships: Table, deviations_deg: Reals, variances: Reals, offset_m: Reals
    ) -> None:
        """The `ships` are as seen from `offset_m`, the best guess so far."""
        claimed_deg = ships.claimed_deg
        apart = turn(claimed_deg[:, None] - claimed_deg)
        trusted = _in_line_with_neighbours(apart, deviations_deg, variances)
        shapes = {width: _kernel(apart[trusted][:, trusted], 1, width) for width in WIDTHS}
        # How the deviations follow the offset: per metre, and then per standard error of its prior.
        arms = levers(claimed_deg, ships.ranges_m)[trusted]
        from_given = deviations_deg[trusted] + arms @ offset_m
        arms *= PRIOR_SIGMA_M

        def fit(others: Reals) -> tuple[_Model, Reals]:
            model = _likeliest(shapes, from_given, others)
            bends = model.size**2 * shapes[model.width] + model.scatter**2 * np.eye(len(others))
            return model, np.linalg.inv(bends + others)

        noise = np.diag(variances[trusted])
        (in_place, _), (misplaced, precision) = fits = fit(noise), fit(noise + arms @ arms.T)
        self.offset = Offset(
            PRIOR_SIGMA_M * arms.T @ precision @ from_given,
            PRIOR_SIGMA_M**2 * (np.eye(2) - arms.T @ precision @ arms),
            in_place.cost - misplaced.cost,
        )
        if not (adopted := self.offset.evidence > ADOPTING_EVIDENCE):
            self.offset = self.offset.set_aside()
        (_, self._size, self._width, self.scatter_deg), self._precision = fits[adopted]
        self._mmsis, self._claimed = ships.mmsis[trusted], claimed_deg[trusted]
        self._weights = self._precision @ from_given

        # A lone ship some degrees out is a small lie or a narrow bend, and only time tells which.
        self._odd_measured = (claimed_deg - deviations_deg)[~trusted]
        self._odd_squares = (deviations_deg[~trusted] - self._mean(claimed_deg[~trusted])) ** 2
        self._true_axis = np.arange(-30.0, 391, 2)
        self._measured_axis = np.maximum.accumulate(self._true_axis - self._mean(self._true_axis))

    def allow_for(self, claimed_deg: Reals, deviations_deg: Reals) -> None:
        """Takes the ships that lay too far out to be fitted.

        A wall bends bearings by any angle, and differently from one degree to the next. The fitted
        ships are then only the middle of a wider scatter.
        """
        left_out = self._weights / np.diag(self._precision)
        is_rough = max(np.median(np.abs(left_out)), self.scatter_deg) > ROUGH_DEG
        if is_rough or self._size == SIZES[-1]:
            misses = np.abs(np.append(left_out, deviations_deg - self._mean(claimed_deg)))
            scatter = float(np.quantile(misses, COVERED)) / COVERING_SIGMAS
            self.scatter_deg = max(self.scatter_deg, min(scatter, WIDEST_SCATTER_DEG))

    def _mean(self, bearings_deg: Reals) -> Reals:
        links = _kernel(bearings_deg[:, None] - self._claimed, self._size, self._width)
        return np.asarray(links @ self._weights)

    def straighten(self, measured_deg: float, mmsi: int | None) -> Bend:
        """From the other ships alone, so that no ship vouches for itself."""
        start = float(np.interp(measured_deg % 360, self._measured_axis, self._true_axis))
        deviation, slope, variance, apart = self._predict(start, mmsi)
        stretch = 1 / max(1 - slope, 1 / MOST_STRETCH)
        # What the ship's own sightings added is taken back, and counts as an error too.
        step = stretch * turn(measured_deg + deviation - start)
        variance = variance * max(stretch, 1) ** 2 + (step * slope) ** 2
        if len(self._odd_measured):
            odd = _kernel(measured_deg - self._odd_measured, 1, NEIGHBOURHOOD_DEG)
            usual = _kernel(apart, 1, NEIGHBOURHOOD_DEG).sum()
            variance += float(odd @ self._odd_squares) / max(odd.sum() + usual, 1)
        correction = turn(start + step - measured_deg)
        gap = np.abs(apart).min()
        # The more ships are known, the likelier it is that a narrow bend would have shown.
        steepness = 1 + min(len(apart) / 60, 1)
        unseen = UNSEEN_SIGMA_DEG * min(gap / UNSEEN_GAP_DEG, 1) ** steepness
        return Bend(correction, stretch, variance, gap, unseen**2)

    def variance_at(self, true_deg: float, mmsi: int | None) -> float:
        return self._predict(true_deg, mmsi)[2]

    def _predict(self, true_deg: float, mmsi: int | None) -> tuple[float, float, float, Reals]:
        """The deviation, its slope and its variance, and how far off each other ship lies."""
        apart = turn(true_deg - self._claimed)
        links = _kernel(apart, self._size, self._width)
        weights, shares = self._weights, self._precision @ links
        own = np.flatnonzero(self._mmsis == mmsi)
        if len(own):
            rows = self._precision[own]
            without = rows / rows[0, own] if len(own) == 1 else np.linalg.solve(rows[:, own], rows)
            weights, shares = weights - weights[own] @ without, shares - shares[own] @ without
            apart[own] = 180
        slope = (
            -(links * np.sin(np.radians(apart))) @ weights / np.radians(self._width) / self._width
        )
        variance = max(self._size**2 - float(links @ shares), 0) + self.scatter_deg**2
        return float(links @ weights), float(slope), variance, apart
