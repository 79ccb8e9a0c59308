# SPDX-License-Identifier: GPL-3.0-or-later
"""What a calibration makes of one burst."""

from enum import Enum, auto
from typing import NamedTuple


class Verdict(Enum):
    NONE = auto()
    #: The bearing bears the claim out.
    AGREES = auto()
    #: The signal comes from elsewhere: the claim is false, or the ship is heard by a reflection.
    CONTRADICTS = auto()
    #: The response is not that of any bearing.
    MISFITS = auto()
    #: The claim lies behind a line, which cannot tell it from its mirror image.
    BEHIND = auto()


class Deviation(NamedTuple):
    """A claimed bearing less the measured one, and the standard error of that difference."""

    degrees: float
    sigma_deg: float
    #: A further error, for what may stand in a direction where no other ship is known.
    unseen_deg: float
    #: And one of the claim alone, for what is unknown of the station's position.
    placing_deg: float


class Reading(NamedTuple):
    verdict: Verdict = Verdict.NONE
    bearing_deg: float | None = None
    sigma_deg: float | None = None
    #: None unless the sender must be where its message says.
    deviation: Deviation | None = None
