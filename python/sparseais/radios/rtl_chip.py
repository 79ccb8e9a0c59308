# SPDX-License-Identifier: GPL-3.0-or-later
"""Facts of the RTL2832U and its tuners, which four of the drivers reach."""

from collections.abc import Sequence

from ..errors import InputError
from .radio import Tuning

#: Where a dongle's search for its gain starts, and where a KrakenSDR stays.
DEFAULT_GAIN_DB = 40.2
V4_CURE = (
    "needs librtlsdr 2.0, and Debian 12's 0.6 leaves it deaf: "
    "use Debian 13, or the rtl_tcp of conda-forge's package rtl-sdr"
)
#: In the order of librtlsdr's numbers, by SoapyRTLSDR's names.
TUNERS = ("UNKNOWN", "E4000", "FC0012", "FC0013", "FC2580", "R820T", "R828D")

# fmt: off
_R82XX_GAINS_DB = (
    0, 0.9, 1.4, 2.7, 3.7, 7.7, 8.7, 12.5, 14.4, 15.7, 16.6, 19.7, 20.7, 22.9, 25.4,
    28, 29.7, 32.8, 33.8, 36.4, 37.2, 38.6, 40.2, 42.1, 43.4, 43.9, 44.5, 48, 49.6,
)
# fmt: on
_GAINS_DB = {
    "E4000": (-1, 1.5, 4, 6.5, 9, 11.5, 14, 16.5, 19, 21.5, 24, 29, 34, 42),
    "FC0012": (-9.9, -4, 7.1, 17.9, 19.2),
    # One from each of its three clusters.
    "FC0013": (-6, 7.1, 19.7),
}


def gain_steps_db(tuner: str = "R820T") -> Sequence[float]:
    """Servers that only pose as rtl_tcp take an R820T's steps."""
    return _GAINS_DB.get(tuner, _R82XX_GAINS_DB)


def tuner_reaching(most_db: float) -> str:
    """An R828D has the gains of an R820T."""
    fitting = (name for name, steps in _GAINS_DB.items() if abs(steps[-1] - most_db) < 0.05)
    return next(fitting, "R820T")


def local_gain_steps_db(tuner: str) -> Sequence[float]:
    """Those that can be reached through SoapyRTLSDR, which cuts a gain to whole decibels.

    An R82xx then takes the next step up, an E4000 refuses, and an FC0012 takes its highest.
    """
    steps = gain_steps_db(tuner)
    if tuner in ("E4000", "FC0012"):
        return [step for step in steps if step % 1 == 0 or step == steps[-1]]
    return [step for step in steps if step == min(s for s in steps if s >= int(step))]


def check_gain(tuning: Tuning) -> None:
    if tuning.gain is not None and tuning.gain != "auto" and not 0 <= tuning.gain <= 50:
        raise InputError(f"this tuner's gain runs from 0 to 50 dB, not {tuning.gain:g}")


def nearest_gain_db(tuning: Tuning, steps_db: Sequence[float]) -> float | None:
    """None for the tuner's own AGC."""
    if tuning.gain == "auto":
        return None
    wanted = DEFAULT_GAIN_DB if tuning.gain is None else tuning.gain
    return min(steps_db, key=lambda step: abs(step - wanted))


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
