# SPDX-License-Identifier: GPL-3.0-or-later
"""What the array heard of ships that said where they were."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .claims import Claim
from .geometry import Complexes, Reals
from .placing import seen_from

MOST_SIGHTINGS = 160
# Older sightings are dropped, as phases drift, unless no more than `FEWEST_KEPT` would be left.
OLDEST_S = 3600
FEWEST_KEPT = 20
# A ship is remembered once for each such sector that it has been in.
SECTOR_DEG = 5


class Sighting(NamedTuple):
    #: None if the CRC failed.
    mmsi: int | None
    time_s: float
    #: Its place in `CHANNELS`.
    channel: int
    #: Complex amplitude per antenna, of length 1, and the variance of each entry.
    response: Complexes
    variance: float
    claim: Claim | None
    collided: bool


@dataclass
class Table:
    """Sightings with claims, as columns."""

    mmsis: NDArray[np.int64]
    channels: NDArray[np.int64]
    responses: Complexes
    variances: Reals
    claimed_deg: Reals
    ranges_m: Reals
    claim_sigmas_m: Reals

    @classmethod
    def of(cls, sightings: Sequence[Sighting]) -> "Table":
        rows = (
            (s.mmsi, s.channel, s.response, s.variance, c.bearing_deg, c.range_m, c.sigma_m)
            for s in sightings
            if (c := s.claim)
        )
        return cls(*map(np.array, zip(*rows, strict=True)))

    def __len__(self) -> int:
        return len(self.mmsis)

    @property
    def claim_sigmas_deg(self) -> Reals:
        return np.asarray(np.degrees(self.claim_sigmas_m / self.ranges_m))

    def seen_from(self, offset_m: Reals) -> "Table":
        claimed_deg, ranges_m = seen_from(offset_m, self.claimed_deg, self.ranges_m)
        return replace(self, claimed_deg=claimed_deg, ranges_m=ranges_m)

    def rows(self, chosen: NDArray[np.bool_]) -> "Table":
        return Table(*(column[chosen] for column in vars(self).values()))

    def ships(self) -> int:
        return len(set(self.mmsis.tolist()))

    def votes(self) -> Reals:
        """Each ship has one vote, which its sightings share."""
        _, ship, counts = np.unique(self.mmsis, return_inverse=True, return_counts=True)
        return np.asarray(1 / counts[ship])


class Memory:
    """The latest sighting of each ship in each sector, oldest first, in bounded room."""

    def __init__(self) -> None:
        self._sightings: dict[tuple[int | None, int], Sighting] = {}

    def add(self, sighting: Sighting) -> None:
        assert sighting.claim
        key = (sighting.mmsi, int(sighting.claim.bearing_deg // SECTOR_DEG))
        self._sightings.pop(key, None)
        self._sightings[key] = sighting

    def keep_latest(self, count: int) -> None:
        self._sightings = dict(list(self._sightings.items())[-count:])

    def recall(self, now_s: float) -> list[Sighting]:
        """Also forgets what is old, and the oldest of the busiest sectors."""
        for key, sighting in list(self._sightings.items())[:-FEWEST_KEPT]:
            if now_s - sighting.time_s > OLDEST_S:
                del self._sightings[key]
        crowds = Counter(sector for _, sector in self._sightings)
        for _ in range(len(self._sightings) - MOST_SIGHTINGS):
            busiest = max(crowds, key=crowds.__getitem__)
            crowds[busiest] -= 1
            del self._sightings[next(key for key in self._sightings if key[1] == busiest)]
        return list(self._sightings.values())
