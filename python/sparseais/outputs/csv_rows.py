# SPDX-License-Identifier: GPL-3.0-or-later
"""A row of CSV per message."""

import csv
import io
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from .fields import OWN_POSITION_TYPES

CSV_HEADER = (
    b"time,unix_time,station,channel,mmsi,type,lat,lon,speed,course,heading,turn,status,"
    b"shipname,callsign,imo,ship_type,destination,draught,text,"
    b"toa_s,snr_db,level_dbfs,freq_offset_hz,slot,aided,"
    b"bearing_deg,bearing_sigma_deg,mirror_bearing_deg,position_check,"
    b"stations,fix_lat,fix_lon,fix_sigma_m,alerts,evidence,file,nmea\r\n"
)
_COLUMNS = CSV_HEADER.decode().strip().split(",")
_LAST_UNIX_TIME = datetime.max.replace(year=9998, tzinfo=UTC).timestamp()
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = tuple("=+-@\t\r\n")


def csv_line(record: Mapping[str, Any]) -> bytes:
    row = {**record, "shipname": record.get("shipname") or record.get("name")}
    if 0 < (row.get("unix_time") or 0) < _LAST_UNIX_TIME:
        moment = datetime.fromtimestamp(row["unix_time"], UTC)
        row["time"] = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if row["type"] not in OWN_POSITION_TYPES:
        row["lat"] = row["lon"] = row["status"] = None
    text = io.StringIO()
    csv.writer(text).writerow(_cells(map(row.get, _COLUMNS)))
    return text.getvalue().encode(errors="replace")


def _cells(values: Iterable[Any]) -> Iterable[Any]:
    for value in values:
        if isinstance(value, list):
            value = " ".join(value)
        if isinstance(value, bool):
            yield str(value).lower()
        elif isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
            yield "'" + value
        else:
            yield value
