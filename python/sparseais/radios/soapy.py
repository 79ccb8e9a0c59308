# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens and tunes a SoapySDR device."""

import math
from typing import Any

from gnuradio import soapy

from ..errors import InputError
from . import rtl_chip
from .device import RTLSDR_RATE
from .radio import BATCH_S, MAX_RATE, Shape, Tuning

_GOOD_RATE = 250e3
_RTLSDR_BUFFERS = 64
_USB_BLOCK_BYTES = 16384


def open_source(args: dict[str, str], tuning: Tuning) -> tuple[Any, Shape]:
    antennas = tuning.antennas or 1
    is_rtlsdr = args["driver"] == "rtlsdr"
    rate = rtl_chip.dongle_rate(tuning, RTLSDR_RATE) if is_rtlsdr else tuning.rate
    args = {"biastee": "true" if tuning.bias_tee else "false", **args}
    port = args.pop("antenna", None)
    source = _open(args, antennas, _short_buffers(rate) if rate and is_rtlsdr else "")
    if tuning.bias_tee and "biastee" not in (info.key for info in source.get_setting_info()):
        raise InputError("this driver has no setting 'biastee': put its own among its arguments")
    for channel in range(antennas):
        source.set_sample_rate(channel, rate or _lowest_good_rate(source))
        if port:
            source.set_antenna(channel, port)
        source.set_frequency_correction(channel, tuning.ppm)
        source.set_frequency(channel, tuning.freq)
        _set_gain(source, channel, tuning, is_rtlsdr)
    return source, Shape(source.get_sample_rate(0), antennas)


def _open(args: dict[str, str], antennas: int, rtlsdr_buffers: str) -> Any:
    """SoapyRTLSDR is known by its stream arguments. It can give the dongle's bytes as they are."""
    text = ",".join(f"{key}={value}" for key, value in args.items())
    format = "sc8" if rtlsdr_buffers else "fc32"
    try:
        return soapy.source(text, format, antennas, "", rtlsdr_buffers, [""], [""])
    except ValueError as error:
        if "Unsupported stream argument" not in str(error):
            raise
        return _open(args, antennas, "")
    except RuntimeError as error:
        if "no match" not in str(error):
            raise
        driver = args["driver"]
        raise InputError(
            f"SoapySDR has no driver '{driver}': on Debian, "
            f"`sudo apt install --no-install-recommends soapysdr-module-{driver}`"
        ) from error


def _short_buffers(rate: float) -> str:
    """The driver's own would hold a burst back for up to half a second."""
    length = _USB_BLOCK_BYTES * math.ceil(2 * rate * BATCH_S / _USB_BLOCK_BYTES)
    return f"bufflen={length},buffers={_RTLSDR_BUFFERS}"


def _lowest_good_rate(source: Any) -> float:
    spans = source.get_sample_rate_range(0)
    rates = [min(max(span.minimum(), _GOOD_RATE), span.maximum()) for span in spans]
    usable = [rate for rate in rates if rate <= MAX_RATE]
    if not usable:
        raise InputError(f"this device offers no rate up to {MAX_RATE:.0f} S/s")
    best: float = min(usable, key=lambda rate: (rate < _GOOD_RATE, abs(rate - _GOOD_RATE)))
    return best


def _set_gain(source: Any, channel: int, tuning: Tuning, is_rtlsdr: bool) -> None:
    span = source.get_gain_range(channel)
    low, high = span.minimum(), span.maximum()
    source.set_gain_mode(channel, tuning.gain == "auto")
    if tuning.gain == "auto":
        return
    if is_rtlsdr:
        # By name, or an E4000's IF stages would take it all.
        gain = rtl_chip.DEFAULT_GAIN_DB if tuning.gain is None else tuning.gain
        source.set_gain(channel, "TUNER", gain)
    elif tuning.gain is None:
        source.set_gain(channel, low + 0.6 * (high - low))
    elif low <= tuning.gain <= high:
        source.set_gain(channel, tuning.gain)
    else:
        raise InputError(
            f"this device's gain runs from {low:g} to {high:g} dB, not {tuning.gain:g}"
        )
