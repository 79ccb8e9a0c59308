# SPDX-License-Identifier: GPL-3.0-or-later
"""What SDR programs write into a recording's name."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..errors import InputError
from ..units import PREFIXES
from .dates import ROUNDED_S, UNZONED_S, Date, date_of

# rtl_433's "complex16" kinds have 16 bits per pair.
FORMATS_BY_SUFFIX = {
    **dict.fromkeys((".cu8", ".data", ".complex16u"), "cu8"),
    **dict.fromkeys((".cs8", ".sc8", ".complex16s"), "cs8"),
    **dict.fromkeys((".cs16", ".sc16"), "cs16"),
    **dict.fromkeys((".cf32", ".fc32", ".cfile", ".complex", ".complex64"), "cf32"),
}

# Less than this is a rate, a bandwidth or a length in metres.
_LOWEST_CENTER_HZ = 88e6

_GQRX = re.compile(r"gqrx_(?P<time>\d{8}_\d{6})_(?P<center>\d+)_(?P<rate>\d+)_fc")
_EXPONENTIAL = r"(\d\.\d+e\+\d\d)"
_OSMOCOM = re.compile(rf"-f{_EXPONENTIAL}-s{_EXPONENTIAL}(?:-t(\d{{14}})([+-]\d{{4}})?)?")
_UTC_TIME = re.compile(r"(?<!\d)(\d{8}_\d{6})Z")
_QUANTITY = re.compile(r"(?<![a-z\d])(?<!\d[.,])(\d+(?:[.,]\d+)?)([kmg]?)(hz|sps|)(?![a-z\d])")


@dataclass(frozen=True)
class Name:
    path: str
    sample_rates: frozenset[float]
    center_freqs: frozenset[float]
    format: str | None
    date: Date | None

    def sample_rate(self) -> float | None:
        return self._only(self.sample_rates, "sample rate", "--rate")

    def center_freq(self) -> float | None:
        return self._only(self.center_freqs, "centre frequency", "--freq")

    def _only(self, values: frozenset[float], what: str, option: str) -> float | None:
        if len(values) > 1:
            raise InputError(f"{self.path}: the name gives more than one {what}; pass {option}")
        return next(iter(values), None)


def read_name(path: str) -> Name:
    name = Path(path).name
    format = FORMATS_BY_SUFFIX.get(Path(path).suffix.lower())
    if gqrx := _GQRX.search(name):
        rate, center = (frozenset([float(gqrx[key])]) for key in ("rate", "center"))
        return Name(path, rate, center, format or "cf32", _utc_date(gqrx["time"]))
    if osmocom := _OSMOCOM.search(name):
        center, rate = (frozenset([float(text)]) for text in osmocom.group(1, 2))
        # Older versions write local time without its zone. The best guess is this machine's.
        layout, sigma_s = ("%z", ROUNDED_S) if osmocom[4] else ("", UNZONED_S)
        date = _date("".join(osmocom.groups("")[2:]), "%Y%m%d%H%M%S" + layout, sigma_s)
        return Name(path, rate, center, format or "cf32", date)
    rates, centers = set(), set()
    for number, prefix, unit in _QUANTITY.findall(name.lower()):
        value = round(float(number.replace(",", ".")) * PREFIXES[prefix], 3)
        # To rtl_433, a bare "k" is a rate and a bare "M" a frequency.
        if unit == "sps" or (prefix, unit) == ("k", ""):
            rates.add(value)
        elif (unit == "hz" or prefix == "m") and value >= _LOWEST_CENTER_HZ:
            centers.add(value)
    time = _UTC_TIME.search(name)
    date = _utc_date(time[1]) if time else None
    return Name(path, frozenset(rates), frozenset(centers), format, date)


def _utc_date(text: str) -> Date | None:
    return _date(text + "Z", "%Y%m%d_%H%M%S%z", ROUNDED_S)


def _date(text: str, layout: str, sigma_s: float) -> Date | None:
    try:
        return date_of(datetime.strptime(text, layout), sigma_s)
    except (ValueError, OverflowError):
        return None
