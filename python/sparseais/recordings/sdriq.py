# SPDX-License-Identifier: GPL-3.0-or-later
"""SDRangel's .sdriq: a header of 32 bytes, then samples."""

import os
import struct
import zlib

from ..errors import InputError
from .dates import RECORDER_S, ROUNDED_S, SECOND_NS, date_at
from .recording import Capture, Dataset, Hints, Recording, frame_bytes

SUFFIX = ".sdriq"
# Rate, centre, start time, bits per value, filler, and the CRC-32 of those.
HEADER = struct.Struct("<IQQI4xI")
_FORMATS = {16: "ci16_le", 24: "ci24in32_le"}
# Older versions give the start in seconds, and newer ones in milliseconds.
_LATEST_IN_SECONDS = 10**11


def is_sdriq(start: bytes) -> bool:
    header = start[: HEADER.size]
    return len(header) == HEADER.size and zlib.crc32(header[:-4]) == HEADER.unpack(header)[-1]


def open_sdriq(path: str, header: bytes, hints: Hints) -> Recording:
    rate, center, start, bits, _ = HEADER.unpack(header)
    format = hints.format or _FORMATS.get(bits)
    if not format:
        raise InputError(f"{path} has samples of {bits} bits, not 16 or 24; pass --format")
    if not (rate := hints.sample_rate or rate):
        raise InputError(f"{path} does not say its sample rate; pass --rate HZ")
    if start < _LATEST_IN_SECONDS:
        date = date_at(start * SECOND_NS, ROUNDED_S)
    else:
        date = date_at(start * 10**6, RECORDER_S)
    samples = (os.path.getsize(path) - HEADER.size) // frame_bytes(format, 1)
    dataset = Dataset(path, format, 1, (Capture(HEADER.size, samples, date),))
    return Recording(path, (dataset,), rate, hints.center_freq or center or None)
