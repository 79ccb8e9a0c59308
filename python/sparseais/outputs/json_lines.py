# SPDX-License-Identifier: GPL-3.0-or-later
"""A line of JSON per message."""

import json
from collections.abc import Mapping
from typing import Any

from gnuradio import sparseais

from .fields import message_fields

__all__ = ["json_sink", "message_fields"]

# What a row from line_sink holds after its sentences.
_KEYS = (
    "payload",
    "channel",
    "mmsi",
    "toa_s",
    "unix_time",
    "snr_db",
    "freq_offset_hz",
    "bearing_deg",
    "bearing_sigma_deg",
    "position_check",
)


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _rounded(value: float | None, digits: int) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return None if value is None else round(value, digits) + 0.0


def _line(row: list[Any], extra: Mapping[str, Any]) -> str:
    nmea, payload, channel, mmsi, toa, time, snr, offset, bearing, sigma, check = row
    record = {
        "nmea": nmea,
        "channel": channel,
        "mmsi": mmsi,
        **message_fields(payload),
        "toa_s": _rounded(toa, 9),
        "snr_db": _rounded(snr, 1),
        "freq_offset_hz": _rounded(offset, 1),
        **extra,
    }
    if time:
        record["unix_time"] = time
    if check:
        record["bearing_deg"] = bearing and round(bearing, 3) % 360
        record["bearing_sigma_deg"] = _rounded(sigma, 4)
        record["position_check"] = check
    return _encode(record) + "\n"


def json_sink(
    destination: str = "-",
    tag: str = "",
    live: bool = False,
    extra: Mapping[str, Any] | None = None,
) -> Any:
    """A block like `nmea_sink` that writes JSON. Every line also gets the entries of `extra`."""
    entries = {} if extra is None else extra
    if not isinstance(entries, Mapping):
        raise TypeError(f"extra must be a dictionary, not {extra!r:.40}")
    return sparseais.line_sink(
        destination, tag, live, _KEYS, lambda rows: [_line(row, entries) for row in rows]
    )
