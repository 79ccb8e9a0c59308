# SPDX-License-Identifier: GPL-3.0-or-later
"""Facts of the RTL2832U and its usual tuner, which three of the drivers reach."""

from ..errors import InputError
from .radio import Tuning

DEFAULT_GAIN_DB = 40.2
# fmt: off
_GAIN_TENTHS = (
    0, 9, 14, 27, 37, 77, 87, 125, 144, 157, 166, 197, 207, 229, 254,
    280, 297, 328, 338, 364, 372, 386, 402, 421, 434, 439, 445, 480, 496,
)
# fmt: on


def gain_tenths(tuning: Tuning) -> int | None:
    """The tuner's nearest step in tenths of a dB, or None for automatic gain."""
    if tuning.gain == "auto":
        return None
    wanted = 10 * (DEFAULT_GAIN_DB if tuning.gain is None else tuning.gain)
    if not 0 <= wanted <= 500:
        raise InputError(f"this tuner's gain runs from 0 to 50 dB, not {tuning.gain:g}")
    return min(_GAIN_TENTHS, key=lambda step: abs(step - wanted))


def dongle_rate(tuning: Tuning, default: int) -> int:
    """The rate to ask of a single dongle, which ignores one that it cannot do."""
    rate = round(tuning.rate or default)
    if not (225_000 < rate <= 300_000 or 900_000 < rate <= 3_200_000):
        raise InputError(
            f"an RTL-SDR cannot sample at {rate} S/s: choose 226k to 300k, or 901k to 3.2M"
        )
    if tuning.antennas not in (None, 1):
        raise InputError(f"an RTL-SDR has one antenna, not {tuning.antennas}")
    return rate
