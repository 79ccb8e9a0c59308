# SPDX-License-Identifier: GPL-3.0-or-later
"""The antennas' places, and what a perfect array in them would hear."""

from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..sparseais_python import CHANNEL_HZ, DoaEstimator

Reals = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Degrees = TypeVar("Degrees", float, Reals)

CHANNELS = list(CHANNEL_HZ)
FREQUENCIES_HZ = np.array(list(CHANNEL_HZ.values()))
WAVELENGTHS_M = 299_792_458 / FREQUENCIES_HZ
# Antennas this near to one line, as a root mean square, are meant to be on it.
LINE_TOLERANCE_M = 0.03
# The estimator takes 25 wavelengths.
LARGEST_RADIUS_M = 46
SCAN_STEP_DEG = 0.5


def turn(degrees: Degrees) -> Degrees:
    """The same angle, within 180 degrees of zero."""
    return (degrees + 180) % 360 - 180


def headings(bearings_deg: ArrayLike) -> Reals:
    """Unit vectors, east and north, along a new last axis."""
    radians = np.radians(bearings_deg)
    return np.stack([np.sin(radians), np.cos(radians)], axis=-1)


class Geometry:
    """Raises InputError if the antennas cannot give a bearing."""

    def __init__(self, positions: ArrayLike, facing: float | None) -> None:
        try:
            places = np.asarray(positions, float)
        except (TypeError, ValueError):
            places = np.empty(0)
        if places.ndim != 2 or places.shape[1] != 2 or len(places) < 2:
            raise InputError("positions lists (east, north) in metres for at least 2 antennas")
        if not np.all(np.isfinite(places)):
            raise InputError("positions must be finite")
        if facing is not None and not (isinstance(facing, Real) and np.isfinite(facing)):
            raise InputError(f"facing is a finite bearing in degrees, not {facing!r}")
        self.places = places - places.mean(axis=0)
        if not LINE_TOLERANCE_M < np.hypot(*self.places.T).max() < LARGEST_RADIUS_M:
            raise InputError(
                "positions are in metres: the antennas cannot stand in one place, nor over "
                f"{LARGEST_RADIUS_M} m from their centre"
            )
        self.facing = facing
        #: The side that a line faces; None for other shapes.
        self.broadside_deg: float | None = None
        _, extents, (axis, normal) = np.linalg.svd(self.places)
        if extents[1] < LINE_TOLERANCE_M * np.sqrt(len(places)):
            self.broadside_deg = _broadside(normal, facing)
            self.places = np.outer(self.places @ axis, axis)
        middle, reach = (180, 180) if self.broadside_deg is None else (self.broadside_deg, 90)
        self._sector = (middle - reach, middle + reach)
        try:
            self._single = [self._estimator(length, 1) for length in WAVELENGTHS_M]
            self._counting = [self._estimator(length, None) for length in WAVELENGTHS_M]
        except ValueError as error:
            if "grating" not in str(error):
                raise InputError(f"the array's positions: {error}") from None
            raise InputError(
                "the antennas stand so far apart that two bearings look alike: "
                "keep neighbours within 0.92 m, half a wavelength"
            ) from None
        self.scan_deg = np.arange(middle - reach, middle + reach + 0.1, SCAN_STEP_DEG)
        self._scans = [
            self.steering(self.scan_deg, channel).conj() for channel in range(len(CHANNELS))
        ]

    def __len__(self) -> int:
        return len(self.places)

    def _estimator(self, wavelength_m: float, sources: int | None) -> Any:
        positions = (self.places / wavelength_m).tolist()
        return DoaEstimator(len(self), sources, sector=self._sector, positions=positions)

    def steering(self, bearings_deg: ArrayLike, channels: Any) -> Complexes:
        """Unit vectors, with antennas along a new last axis."""
        leads = headings(bearings_deg) @ self.places.T / WAVELENGTHS_M[channels][..., None]
        return np.asarray(np.exp(2j * np.pi * leads) / np.sqrt(len(self)))

    def rates(self, bearings_deg: Reals | float, channels: Any) -> Reals:
        """How each antenna's phase follows the bearing, in radians per degree."""
        scale = 2 * np.pi / WAVELENGTHS_M[channels][..., None] * np.pi / 180
        return np.asarray(headings(bearings_deg + 90) @ self.places.T * scale)

    def is_behind(self, bearing_deg: float) -> bool:
        return self.broadside_deg is not None and abs(turn(bearing_deg - self.broadside_deg)) > 90

    def is_near_end(self, bearing_deg: float, margin_deg: float) -> bool:
        return self.is_behind(bearing_deg + margin_deg) or self.is_behind(bearing_deg - margin_deg)

    def mirror(self, bearing_deg: float) -> float | None:
        """The other bearing that a line hears just as this one."""
        if self.broadside_deg is None:
            return None
        return (2 * self.broadside_deg + 180 - bearing_deg) % 360

    def fold(self, bearing_deg: float) -> float:
        """A line hears a ship behind it as its mirror image in front."""
        mirror_deg = self.mirror(bearing_deg)
        return mirror_deg if mirror_deg is not None and self.is_behind(bearing_deg) else bearing_deg

    def scan(self, response: Complexes, channel: int) -> Reals:
        """The share of a unit response that each bearing in `scan_deg` leaves unexplained."""
        return np.asarray(1 - np.abs(self._scans[channel] @ response) ** 2)

    def bearing(self, response: Complexes, channel: int) -> float:
        """GRDOA on one snapshot of one ship."""
        return float(self._single[channel](response[:, None]).angles_deg[0])

    def sources(self, samples: Complexes, channel: int) -> Any:
        """GRDOA on samples that may hold any number of ships."""
        return self._counting[channel](samples)


def _broadside(normal: Reals, facing: float | None) -> float:
    if facing is None:
        raise InputError(
            "a line of antennas cannot tell front from back: "
            "set facing to the bearing of the side that ships are on"
        )
    side = float(normal @ headings(facing))
    if abs(side) < 0.1:
        raise InputError("facing points along the line of antennas, not to one side of it")
    return float(np.degrees(np.arctan2(*(normal * np.sign(side)))))
