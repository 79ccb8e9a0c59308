# SPDX-License-Identifier: GPL-3.0-or-later
"""What every radio driver takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from threading import Event
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..station import MAX_ANTENNAS

if TYPE_CHECKING:
    from .link import Link

MIN_RATE, MAX_RATE = 24e3, 64e6
#: Samples are gathered for this long. Waking for each packet would cost more than receiving does.
BATCH_S = 0.04


class RadioDown(Exception):
    """A failure that may pass, so the radio is tried again. The message says what to do."""


@dataclass(frozen=True)
class Tuning:
    """What the user asks of a radio. None leaves the choice to its driver."""

    rate: float | None = None
    freq: float = 162e6
    gain: float | Literal["auto"] | None = None
    antennas: int | None = None
    ppm: float = 0
    bias_tee: bool | None = None

    def __post_init__(self) -> None:
        _check("the centre frequency", self.freq, Real, 1e6, 4e9)
        _check("the correction in ppm", self.ppm, Real, -1000, 1000)
        if self.rate is not None:
            _check("the sample rate", self.rate, Real, MIN_RATE, MAX_RATE)
        if self.gain is not None and str(self.gain) != "auto":
            _check("the gain in dB, unless it is 'auto',", self.gain, Real, -50, 150)
        if self.antennas is not None:
            _check("the count of antennas", self.antennas, Integral, 1, MAX_ANTENNAS)

    def freq_to_ask(self, corrected_ppm: float) -> float:
        """Of a radio that corrects only so much of its crystal's error by itself."""
        return self.freq / (1 + 1e-6 * (self.ppm - corrected_ppm))

    def refuse_extras(self, radio: str) -> None:
        if self.ppm or self.bias_tee:
            raise InputError(f"--ppm and --bias-tee do not apply to {radio}")


def _check(what: str, value: Any, kind: type, low: float, high: float) -> None:
    is_number = isinstance(value, kind)
    if not (is_number and low <= value <= high):
        number = "a whole number" if kind is Integral else "a number"
        raise InputError(f"{what} must be {number} from {low:.0f} to {high:.0f}, not {value!r}")


class Shape(NamedTuple):
    rate: float
    antennas: int


class Samples(NamedTuple):
    #: Indexed by antenna, sample and byte.
    raw: NDArray[np.uint8]
    format: str
    rate: float


class SampleStream(NamedTuple):
    """All that follows on this link is one antenna's cu8."""

    link: "Link"
    rate: float


class Tuned(NamedTuple):
    #: None under the radio's own AGC, and where it is not one number.
    gain_db: float | None
    #: A dongle's gains, and how to take another while it runs.
    steps_db: Sequence[float] = ()
    change_gain: Callable[[float], None] = lambda _: None


class Gap(NamedTuple):
    """Samples are missing here."""

    #: None if the radio cannot tell.
    seconds: float | None
    #: The radio was calibrating, so nothing is at fault.
    planned: bool = False


class Notice(NamedTuple):
    """Why a radio that is connected gives no samples."""

    text: str


class Remark(NamedTuple):
    """Worth saying once."""

    text: str


Events = Generator[Samples | SampleStream | Tuned | Gap | Notice | Remark, None, None]


class Radio(ABC):
    name: str
    tuning: Tuning
    #: None if it is known only once the radio is up.
    shape: Shape | None = None
    #: Whether every loss of samples comes as a Gap.
    reports_gaps = True
    #: That of all its samples, or "cf32" if that is not known beforehand.
    format = "cf32"
    #: How long its fastest samples may take to come, which their arrival cannot show.
    latency_s = 0.01
    #: How long it may need to take its leave.
    closing_s = 0.6

    @abstractmethod
    def stream(self, stopping: Event) -> Events:
        """Connects, tunes and reads. Ends by RadioDown, or by InputError if no retry can help."""
