# SPDX-License-Identifier: GPL-3.0-or-later
"""An archive's messages, as the dictionaries that lines of JSON are made of."""

import math
from collections.abc import Iterator
from typing import Any

from ..outputs.records import record_of
from ..sparseais_python import Burst, NmeaWriter
from .reader import Archive, Record
from .replay import Replay
from .selection import EVERYTHING, Selection

_ALWAYS = ("payload", "station", "toa_s", "unix_time", "unix_ns")
_FLAGS = ("aided", "collided")
_COUNTS = ("sample", "slot")
_MEASURES = ("toa_sigma_s", "clock_sigma_s", "level_dbfs", "snr_db", "freq_offset_hz", "h", "bt")


def messages(
    archive: Archive, selection: Selection = EVERYTHING
) -> Iterator[tuple[Record, dict[str, Any]]]:
    """What a replay gives, each with the record that holds it."""
    replay, writer = Replay(), NmeaWriter()
    for record in archive.records(selection):
        try:
            burst = record.burst
            heard = [burst] if burst.crc_ok else replay.search(record)
        except ValueError:
            archive.damaged += 1
            continue
        for each in heard:
            keys = keys_of(each, record.channel) | (record.code.notes if each is burst else {})
            sentences = writer.sentences(
                each.payload,
                record.channel or "",
                own_ship=keys.get("own_ship", False),
                spare_bits=keys.get("spare_bits", 0),
            )
            yield record, record_of(keys, sentences)


def keys_of(burst: Burst, channel: str | None) -> dict[str, Any]:
    """As its PDU has them, without the cost of unpacking one. What is unknown has no key."""
    keys = {name: getattr(burst, name) for name in _ALWAYS}
    keys["channel"] = channel
    for name in _COUNTS:
        if (count := getattr(burst, name)) is not None:
            keys[name] = count
    for name in _MEASURES:
        if not math.isnan(value := getattr(burst, name)):
            keys[name] = value
    is_logged = "h" not in keys
    for name in _FLAGS:
        if (flag := getattr(burst, name)) or not is_logged:
            keys[name] = flag
    if not is_logged:
        # From discriminator audio, these two are there and null.
        return dict.fromkeys(("snr_db", "freq_offset_hz")) | keys
    return keys
