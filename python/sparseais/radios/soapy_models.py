# SPDX-License-Identifier: GPL-3.0-or-later
"""What differs among SoapySDR's devices, each known by the names of its gains.

SoapySDR spreads an overall gain by filling one stage after another. That leaves an Airspy's last
stage at zero, switches a HackRF's fragile amplifier on, and takes SDRplay's reductions for gains.
"""

from collections.abc import Callable
from typing import NamedTuple

Stages = dict[str, float]

#: Each driver's own name for the setting.
BIAS_TEE_KEYS = ("biastee", "bias_tx", "biasT_ctrl")


class Model(NamedTuple):
    default: Stages
    #: The stages for a gain from 0 to `most_db`.
    spread: Callable[[float], Stages]
    most_db: float
    least_rate: float = 0


def _airspy(gain: float) -> Stages:
    whole = round(gain)
    return {"LNA": (whole + 2) // 3, "MIX": whole // 3, "VGA": (whole + 1) // 3}


def _airspy_hf(gain: float) -> Stages:
    return {"LNA": 6 if gain > 51 else 0, "RF": min(6 * round(gain / 6) - 48, 0)}


def _hackrf(gain: float) -> Stages:
    amplifier = 14 if gain > 102 else 0
    lna = min(8 * (gain // 14), 40)
    return {"AMP": amplifier, "LNA": lna, "VGA": 2 * ((gain - amplifier - lna) // 2)}


def _sdrplay(gain: float) -> Stages:
    return {"RFGR": 0, "IFGR": 59 - round(gain)}


_MODELS = (
    # Step 17 of the 21 in libairspy's table for linearity.
    Model({"LNA": 12, "MIX": 8, "VGA": 11}, _airspy, 45),
    Model(_airspy_hf(54), _airspy_hf, 54),
    # Its driver offers 1 MS/s, which the converter is not made for.
    Model(_hackrf(56), _hackrf, 116, least_rate=2e6),
    Model(_sdrplay(19), _sdrplay, 39),
)


def model_with(gain_names: list[str]) -> Model | None:
    return next((model for model in _MODELS if model.default.keys() == set(gain_names)), None)
