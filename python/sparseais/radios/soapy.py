# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens and tunes a SoapySDR device."""

import math
from typing import Any

from gnuradio import soapy

from ..errors import InputError
from . import rtl_chip
from .device import RTLSDR_RATE, Opened
from .radio import BATCH_S, MAX_RATE, Shape, Tuning
from .soapy_models import BIAS_TEE_KEYS, Model, model_with

_GOOD_RATE = 250e3
_RTLSDR_BUFFERS = 64
_USB_BLOCK_BYTES = 16384
# Of an unknown device's range of gain.
_DEFAULT_SHARE = 0.6

_IN_DEBIAN = ("airspy", "audio", "bladerf", "hackrf", "redpitaya", "remote", "rfspace", "rtlsdr")
_DEBIAN_MODULES = {name: name for name in (*_IN_DEBIAN, "osmosdr", "uhd", "xtrx")} | {
    "lime": "lms7",
    "miri": "mirisdr",
}
_OTHER_MODULES = {
    "airspyhf": "build pothosware/SoapyAirspyHF, which Debian 12 lacks",
    "plutosdr": "build pothosware/SoapyPlutoSDR, which Debian 12 lacks",
    "sdrplay": "install SDRplay's API 3 and build pothosware/SoapySDRPlay3, which Debian lacks",
}


def open_source(args: dict[str, str], tuning: Tuning) -> tuple[Any, Shape, Opened]:
    antennas = tuning.antennas or 1
    is_rtlsdr = args["driver"] == "rtlsdr"
    rate = rtl_chip.dongle_rate(tuning, RTLSDR_RATE) if is_rtlsdr else tuning.rate
    args = dict(args)
    port = args.pop("antenna", None)
    source = _open(args, antennas, _short_buffers(rate) if rate and is_rtlsdr else "")
    _set_bias_tee(source, tuning.bias_tee)
    model = model_with(source.list_gains(0))
    for channel in range(antennas):
        source.set_sample_rate(channel, rate or _lowest_good_rate(source, model))
        if port:
            source.set_antenna(channel, port)
        _tune(source, channel, tuning, is_rtlsdr)
        source.set_gain_mode(channel, tuning.gain == "auto")
        if is_rtlsdr:
            opened = _set_tuner_gain(source, tuning)
        else:
            opened = Opened(_set_gain(source, channel, tuning, model))
        _set_named_gains(source, channel, args)
    return source, Shape(source.get_sample_rate(0), antennas), opened


def change_gain(source: Any, gain_db: float) -> None:
    """An RTL-SDR's. By name, or an E4000's IF stages would take it all."""
    source.set_gain(0, "TUNER", gain_db)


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
        raise InputError(f"SoapySDR has no driver '{driver}': {_how_to_get(driver)}") from error


def _how_to_get(driver: str) -> str:
    if module := _DEBIAN_MODULES.get(driver):
        return f"on Debian, `sudo apt install --no-install-recommends soapysdr-module-{module}`"
    known = ", ".join(sorted({*_DEBIAN_MODULES, *_OTHER_MODULES}))
    return _OTHER_MODULES.get(driver, f"install its maker's module, or name one of {known}")


def _short_buffers(rate: float) -> str:
    """The driver's own would hold a burst back for up to half a second."""
    length = _USB_BLOCK_BYTES * math.ceil(2 * rate * BATCH_S / _USB_BLOCK_BYTES)
    return f"bufflen={length},buffers={_RTLSDR_BUFFERS}"


def _set_bias_tee(source: Any, on: bool | None) -> None:
    if on is None:
        return
    keys = [info.key for info in source.get_setting_info() if info.key in BIAS_TEE_KEYS]
    if on and not keys:
        raise InputError("this driver has no setting 'biastee': put its own among its arguments")
    for key in keys:
        source.write_setting(key, "true" if on else "false")


def _lowest_good_rate(source: Any, model: Model | None) -> float:
    good = max(_GOOD_RATE, model.least_rate if model else 0)
    spans = source.get_sample_rate_range(0)
    rates = [min(max(span.minimum(), good), span.maximum()) for span in spans]
    usable = [rate for rate in rates if rate <= MAX_RATE]
    if not usable:
        raise InputError(f"this device offers no rate up to {MAX_RATE:.0f} S/s")
    best: float = min(usable, key=lambda rate: (rate < good, abs(rate - good)))
    return best


def _tune(source: Any, channel: int, tuning: Tuning, whole_ppm: bool) -> None:
    corrected = tuning.ppm if source.has_frequency_correction(channel) else 0
    corrected = round(corrected) if whole_ppm else corrected
    source.set_frequency(channel, tuning.freq_to_ask(corrected))
    # Second, since SoapySDR sets the correction to what is left of the frequency: nothing.
    if corrected:
        source.set_frequency_correction(channel, corrected)


def _set_tuner_gain(source: Any, tuning: Tuning) -> Opened:
    # gr-soapy's Python cannot ask for the tuner's name.
    tuner = rtl_chip.tuner_reaching(source.get_gain_range(0, "TUNER").maximum())
    gain_db = rtl_chip.nearest_gain_db(tuning, rtl_chip.local_gain_steps_db(tuner))
    if gain_db is not None:
        change_gain(source, gain_db)
    return Opened(gain_db, tuner)


def _set_gain(source: Any, channel: int, tuning: Tuning, model: Model | None) -> float | None:
    """Returns the gain, if it is one number."""
    span = source.get_gain_range(channel)
    low, high = (0, model.most_db) if model else (span.minimum(), span.maximum())
    gain = None if tuning.gain == "auto" else tuning.gain
    if gain is not None and not low <= gain <= high:
        raise InputError(f"this device's gain runs from {low:g} to {high:g} dB, not {gain:g}")
    if model:
        # An AGC takes over only some of the stages.
        for name, value in (model.default if gain is None else model.spread(gain)).items():
            source.set_gain(channel, name, value)
    elif tuning.gain != "auto":
        gain = low + _DEFAULT_SHARE * (high - low) if gain is None else gain
        source.set_gain(channel, gain)
    return gain


def _set_named_gains(source: Any, channel: int, args: dict[str, str]) -> None:
    for name in args.keys() & set(source.list_gains(channel)):
        span = source.get_gain_range(channel, name)
        try:
            value = float(args[name])
        except ValueError:
            value = math.nan
        if not span.minimum() <= value <= span.maximum():
            limits = f"{span.minimum():g} to {span.maximum():g}"
            raise InputError(f"this device's {name} runs from {limits}, not {args[name]}")
        source.set_gain(channel, name, value)
