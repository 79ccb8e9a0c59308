# SPDX-License-Identifier: GPL-3.0-or-later
"""A record is all that is known of one message: its sentences, fields and measurements."""

from collections.abc import Mapping
from typing import Any

import orjson

from .fields import message_fields

Record = dict[str, Any]

# Decimals that are well within each measurement's error.
_DECIMALS = {
    "toa_s": 9,
    "toa_sigma_s": 10,
    "snr_db": 1,
    "level_dbfs": 1,
    "freq_offset_hz": 1,
}
_FIX_DECIMALS = {"fix_lat": 6, "fix_lon": 6, "fix_sigma_m": 1}
# The steps in which an archive keeps them, so that a replay gives the same record.
_STEPS_PER_UNIT = {"h": 2048, "bt": 200}
_AS_THEY_ARE = ("sample", "slot", "aided", "collided", "own_ship")
_JSON_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY


def record_of(burst: Mapping[str, Any], sentences: list[str]) -> Record:
    """`burst` holds a PDU's keys, with `payload` as bytes. What it lacks is left out."""
    record = {
        "nmea": sentences,
        "channel": burst.get("channel"),
        **message_fields(burst["payload"], burst.get("spare_bits", 0)),
    }
    for key, decimals in _DECIMALS.items():
        if key in burst:
            record[key] = _rounded(burst[key], decimals)
    for key, steps in _STEPS_PER_UNIT.items():
        if burst.get(key) is not None:
            record[key] = round(round(burst[key] * steps) / steps, 4)
    for key in _AS_THEY_ARE:
        if key in burst:
            record[key] = burst[key]
    if station := burst.get("station"):
        record["station"] = station
    if time := burst.get("unix_time"):
        record["unix_time"] = time
        if "unix_ns" in burst:
            record["unix_ns"] = burst["unix_ns"]
        if (sigma := burst.get("clock_sigma_s")) is not None:
            record["clock_sigma_s"] = float(f"{sigma:.3g}")
    if "stations" in burst:
        record["stations"] = burst["stations"]
        for key, decimals in _FIX_DECIMALS.items():
            record[key] = _rounded(burst.get(key), decimals)
    if check := burst.get("position_check"):
        # A hub checks positions without bearings too.
        if "stations" not in burst or "bearing_deg" in burst:
            record["bearing_deg"] = _bearing(burst.get("bearing_deg"))
            record["bearing_sigma_deg"] = _rounded(burst.get("bearing_sigma_deg"), 4)
        if "mirror_bearing_deg" in burst:
            record["mirror_bearing_deg"] = _bearing(burst["mirror_bearing_deg"])
        record["position_check"] = check
    return record


def json_line(record: Mapping[str, Any]) -> bytes:
    # Adding makes a copy: orjson's own result keeps a buffer of some 8 kB, too much for a queue.
    return orjson.dumps(record, _plain, _JSON_OPTIONS) + b"\n"


def _plain(value: Any) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def _rounded(value: float | None, decimals: int) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return None if value is None else round(value, decimals) + 0.0


def _bearing(degrees: float | None) -> float | None:
    return degrees and round(degrees, 3) % 360
