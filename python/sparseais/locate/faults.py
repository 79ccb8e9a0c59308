# SPDX-License-Identifier: GPL-3.0-or-later
"""Names what is wrong with an array, by trying the usual mistakes against the ships."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .geometry import WAVELENGTHS_M, Complexes, Geometry, Reals, headings
from .placing import seen_from
from .sightings import Table

# An antenna this far under the others is dead: 15 dB.
DEAD_LEVEL = 0.18
JUDGES = 36
SCALES = (0.3048, *np.geomspace(0.4, 2.5, 38), 1 / 0.3048)
# Ships whose implied gains differ by less than this fit already.
LEAST_DISCORD = 0.003
# Where a misplaced station is looked for, from its given position.
OFFSETS_M = (np.geomspace(100, 5000, 20)[:, None, None] * headings(np.arange(0, 360, 10))).reshape(
    -1, 2
)


def hearing(responses: Complexes) -> NDArray[np.bool_]:
    """Which antennas hear each sighting."""
    levels = np.abs(responses)
    # Against the second loudest where there is one to spare, in case one has far more gain.
    usual = np.sort(levels, axis=1)[:, [-2 if levels.shape[1] > 3 else -1]]
    return np.asarray(levels > DEAD_LEVEL * usual)


def _swaps(places: Reals, numbers: list[int]) -> Iterator[tuple[str, Reals]]:
    for i, j in combinations(range(len(places)), 2):
        swapped = places.copy()
        swapped[[i, j]] = places[[j, i]]
        yield f"the cables of antennas {numbers[i]} and {numbers[j]} seem to be swapped", swapped


def _mismeasurements(geometry: Geometry) -> Iterator[tuple[str, Reals]]:
    places = geometry.places
    backwards = "the antennas seem to be numbered the other way round"
    if geometry.broadside_deg is None:
        for axis in headings(np.arange(0, 180, 2)):
            yield backwards, 2 * np.outer(places @ axis, axis) - places
        yield "I and Q seem to be swapped, or the array turned by 180 degrees", -places
    else:
        yield f"{backwards}, or I and Q swapped", -places
    for degrees in (*range(14, 180, 2), *range(-14, -180, -2)):
        way = "clockwise" if degrees > 0 else "anticlockwise"
        yield (
            f"the array seems to be turned {abs(degrees)} degrees {way} from its positions",
            places @ headings([90 + degrees, degrees]),
        )
    for scale in SCALES:
        if abs(np.log(scale)) > 0.1:
            yield (
                f"the array seems to be {scale:.2g} times the size of its positions",
                scale * places,
            )


def _discords(table: Table, claimed_deg: Reals, layouts: Reals) -> Reals:
    """How far a typical ship's implied gains lie from those that suit most.

    There is a figure for each of the `layouts`, or for each row of `claimed_deg`.
    """
    leads = headings(claimed_deg[..., -JUDGES:]) @ layouts.transpose(0, 2, 1)
    wavelengths = WAVELENGTHS_M[table.channels[-JUDGES:], None]
    phases = np.angle(table.responses[-JUDGES:]) - 2 * np.pi * leads / wavelengths
    implied = np.exp(1j * phases).astype(np.complex64)
    likeness = (
        np.abs(implied[:, :: 1 + implied.shape[1] // 10] @ implied.conj().transpose(0, 2, 1))
        / layouts.shape[1]
    )
    return np.asarray(np.quantile(1 - likeness**2, 0.7, axis=2).min(axis=1))


def _explains(discords: Reals, given: float) -> bool:
    return bool(discords.min() <= min(given / 4, 0.25))


def find_offset(geometry: Geometry, table: Table) -> Reals | None:
    """Roughly where the station stands, if the ships fit far better from there."""
    (given,) = _discords(table, table.claimed_deg, geometry.places[None])
    if given < LEAST_DISCORD:
        return None
    claimed_deg, _ = seen_from(
        OFFSETS_M[:, None], table.claimed_deg[-JUDGES:], table.ranges_m[-JUDGES:]
    )
    discords = _discords(table, claimed_deg, geometry.places[None])
    return np.asarray(OFFSETS_M[np.argmin(discords)]) if _explains(discords, given) else None


def find_fault(
    geometry: Geometry, numbers: list[int], table: Table, swaps_only: bool
) -> str | None:
    """The mistake that explains the ships far better than the given positions do, if any."""
    (given,) = _discords(table, table.claimed_deg, geometry.places[None])
    if given < LEAST_DISCORD:
        return None
    mistakes = [
        *_swaps(geometry.places, numbers),
        *([] if swaps_only else _mismeasurements(geometry)),
    ]
    discords = _discords(table, table.claimed_deg, np.array([layout for _, layout in mistakes]))
    if not _explains(discords, given):
        return None
    # Of mistakes that fit alike, the first listed is the likeliest.
    return mistakes[int(np.argmax(discords < discords.min() + 1e-4))][0]
