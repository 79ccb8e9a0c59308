# SPDX-License-Identifier: GPL-3.0-or-later
"""Where each station is taken to be, and how far its measurements are trusted."""

import numpy as np

from .arrivals import FOLDS
from .earth import Flags, Floats, Whole, to_points
from .members import MAX_STATIONS

# What echoes and imperfect transmitters add to each arrival's error: at first, least and most.
_FIRST_NOISE_M, _NOISE_RANGE_M = 90.0, (25.0, 2000.0)
# How many reports' worth the first guess has, and the most that experience has.
_NOISE_PRIOR, _NOISE_MEMORY = 8.0, 60.0
# This share of that noise is taken to stay with a ship, and so does not average away.
_LASTING_SHARE = 0.4
# An array is believed while this share of its bearings point at the ships' claims.
_TRUSTED_SHARE, _SHARE_GAIN = 0.5, 0.05


class Places:
    """Arrays by station."""

    def __init__(self) -> None:
        rows = MAX_STATIONS + 1
        #: By fold too, since a ship is not located from a place that it helped to find.
        self.points = np.tile(to_points([0.0, 0.0]), (rows, FOLDS, 1))
        self.usable = np.zeros(rows, bool)
        #: Whether it has helped to locate a ship since it stated its place.
        self.served = np.zeros(rows, bool)
        self.sigma_m = np.zeros(rows)
        self.noise_m = np.full(rows, _FIRST_NOISE_M)
        self._noise_weight = np.full(rows, _NOISE_PRIOR)
        #: The batch in which its present run began.
        self.since = np.zeros(rows, np.int64)
        self._bearings_agreeing = np.full(rows, 0.7)

    def put(self, station: int, points: Floats | None, sigma_m: float = 0.0) -> None:
        self.usable[station], self.sigma_m[station] = points is not None, sigma_m
        if points is not None:
            self.points[station] = points

    def forget_noise(self, station: int) -> None:
        self.noise_m[station], self._noise_weight[station] = _FIRST_NOISE_M, _NOISE_PRIOR

    def variance(self, stations: Whole) -> Floats:
        """What to add to that which an arrival states."""
        return np.asarray(self.noise_m[stations] ** 2 + self.sigma_m[stations] ** 2)

    def lasting_variance(self, stations: Whole) -> Floats:
        lasting_m = _LASTING_SHARE * self.noise_m[stations]
        return np.asarray(lasting_m**2 + self.sigma_m[stations] ** 2)

    def learn_noise(self, ends: Whole, sigmas_squared: Floats, variance: Floats) -> None:
        """From pairs' errors. Each end answers for its share of their variance."""
        share = self.noise_m[ends] ** 2 / variance
        rows = len(self.noise_m)
        excess = np.bincount(ends.ravel(), (share * (sigmas_squared - 1)).ravel(), rows)
        weight = np.bincount(ends.ravel(), share.ravel(), rows)
        self._noise_weight = np.minimum(self._noise_weight + weight, _NOISE_MEMORY + weight)
        growth = excess / self._noise_weight
        self.noise_m = np.clip(self.noise_m * np.exp(np.minimum(growth, 1) / 2), *_NOISE_RANGE_M)

    def bearings_trusted(self, stations: Whole | int) -> Flags:
        return np.asarray(self._bearings_agreeing[stations] > _TRUSTED_SHARE)

    def learn_bearings(self, stations: Whole, agree: Flags) -> None:
        rows = len(self.noise_m)
        count = np.bincount(stations, minlength=rows)
        share = np.bincount(stations, agree, rows) / np.maximum(count, 1)
        gain = 1 - (1 - _SHARE_GAIN) ** count
        self._bearings_agreeing += gain * (share - self._bearings_agreeing)
