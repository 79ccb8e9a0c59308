# SPDX-License-Identifier: GPL-3.0-or-later
"""A WAV's "auxi" chunk: SpectraVue's structure, or SDR Console's XML."""

import re
import struct
from datetime import UTC, datetime
from typing import NamedTuple

from .dates import RECORDER_S, ROUNDED_S, SECOND_NS, UNZONED_S, Date, best_date, date_at, date_of

# The start and stop as Windows' SYSTEMTIME, then the centre in hertz.
_STRUCTURE = struct.Struct("<2H2x5H16xI")


class Auxi(NamedTuple):
    center_freq: float | None
    date: Date | None


def read_auxi(body: bytes, named: Date | None) -> Auxi:
    """`named` is the date in the file's name, which counts where it is the better one."""
    if b"<" in body[:4] and b"RadioCenterFreq" in (xml := body.replace(b"\0", b"")):
        center, seconds = (_attribute(xml, name) for name in (b"RadioCenterFreq", b"UTCSeconds"))
        return Auxi(center or None, best_date(date_at(seconds * SECOND_NS, ROUNDED_S), named))
    *fields, milliseconds, center = _STRUCTURE.unpack_from(body.ljust(_STRUCTURE.size, b"\0"))
    year, month, day, hour, minute, second = fields
    try:
        start = datetime(year, month, day, hour, minute, second, 1000 * milliseconds, UTC)
    except ValueError:
        return Auxi(center or None, named)
    # Some recorders write UTC here, and some local time. A name in UTC tells which.
    date = date_of(start, UNZONED_S)
    if date and named and abs(date.unix_ns - named.unix_ns) < 2 * SECOND_NS:
        date = Date(date.unix_ns, RECORDER_S if named.sigma_s < UNZONED_S else UNZONED_S)
    return Auxi(center or None, best_date(date, named))


def _attribute(xml: bytes, name: bytes) -> int:
    match = re.search(name + rb'="(\d{1,18})', xml)
    return int(match[1]) if match else 0
