# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the station really stands. An error in its position moves near ships more than far ones."""

import math
from typing import NamedTuple

import numpy as np
from geographiclib.geodesic import Geodesic

from .claims import Claim
from .geometry import Reals, headings

# Before the ships have spoken. Two decimals of a degree are up to 790 m out, a guess more.
PRIOR_SIGMA_M = 1000
# A smaller error is within what every claim is allowed.
NOTABLE_M = 100
SURE_SIGMAS = 4
# With few ships, a site that bends bearings can pass for an offset. Of 128 such simulated sites,
# three reached log odds of 7, and the highest 14. An offset is used from the first, and told beyond
# the second.
ADOPTING_EVIDENCE, TELLING_EVIDENCE = 7, 16
POINTS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


class Offset(NamedTuple):
    """From the station's given position to its true one, east and north."""

    metres: Reals
    covariance: Reals
    #: The log of how much likelier the ships are with an offset than without.
    evidence: float

    def set_aside(self) -> "Offset":
        """No offset, with this one as a further error."""
        covariance = self.covariance + np.outer(self.metres, self.metres)
        return Offset(np.zeros(2), covariance, self.evidence)

    def sigma_m(self, bearing_deg: float) -> float:
        """The standard error along a bearing."""
        east, north = math.sin(math.radians(bearing_deg)), math.cos(math.radians(bearing_deg))
        (a, b), (_, c) = self.covariance.tolist()
        return math.sqrt(max(a * east * east + 2 * b * east * north + c * north * north, 0))

    @property
    def spread_m(self) -> float:
        return math.hypot(self.sigma_m(0), self.sigma_m(90))

    def slack_deg(self, claim: Claim) -> float:
        """The most that its error accounts for. A place within that may lie in any direction."""
        nearest_m = claim.range_m - SURE_SIGMAS * self.sigma_m(claim.bearing_deg)
        across_m = SURE_SIGMAS * self.sigma_m(claim.bearing_deg + 90)
        return math.degrees(math.atan2(across_m, nearest_m)) if nearest_m > 0 else 180

    def is_near(self, metres: Reals) -> bool:
        return math.dist(self.metres, metres) < self.spread_m

    def to_tell(self, told_m: Reals) -> Reals:
        """What was told stands until the ships are sure of something else."""
        margin_m = NOTABLE_M + SURE_SIGMAS * self.spread_m
        if math.dist(self.metres, told_m) < margin_m:
            return told_m
        is_sure = self.evidence > TELLING_EVIDENCE and math.hypot(*self.metres) > margin_m
        return self.metres if is_sure else np.zeros(2)


def levers(bearings_deg: Reals, ranges_m: Reals) -> Reals:
    """Degrees that each metre of offset, east and north, adds to a claimed bearing's error."""
    return np.asarray(np.degrees(headings(bearings_deg + 90) / ranges_m[:, None]))


def seen_from(offset_m: Reals, bearings_deg: Reals, ranges_m: Reals) -> tuple[Reals, Reals]:
    """Bearings and ranges from another place, or from each of a column of them."""
    east, north = np.moveaxis(headings(bearings_deg) * ranges_m[..., None] - offset_m, -1, 0)
    return np.degrees(np.arctan2(east, north)) % 360, np.maximum(np.hypot(east, north), 1)


def moved(place: tuple[float, float], offset_m: Reals) -> tuple[float, float]:
    path = Geodesic.WGS84.Direct(*place, math.degrees(math.atan2(*offset_m)), math.hypot(*offset_m))
    return path["lat2"], path["lon2"]


def name_offset(place: tuple[float, float], offset_m: Reals) -> str:
    point = POINTS[round(math.degrees(math.atan2(*offset_m)) / 45) % len(POINTS)]
    latitude, longitude = moved(place, offset_m)
    return (
        f"the station seems to stand {round(math.hypot(*offset_m), -1):.0f} m {point} of its given "
        f"position, at latitude {latitude:.4f}, longitude {longitude:.4f}"
    )
