# SPDX-License-Identifier: GPL-3.0-or-later
"""A log of NMEA sentences as a scene's messages."""

import os
from itertools import islice
from typing import Any

from ..errors import InputError
from ..logs import LogMessage, read_log
from .slots import SlottedMessage, in_slots, keeps_time

MAX_LOG_BYTES = 256 << 20
MAX_MESSAGES = 5_000_000
# Keep so much past the scene's end, for the reports that name the last threads' slots.
_MARGIN_S = 120


def messages_of(path: str | os.PathLike[str], reader: Any = None) -> list[LogMessage]:
    """A `reader` is left holding the count of bad lines."""
    if os.path.isfile(path) and os.path.getsize(path) > MAX_LOG_BYTES:
        raise InputError(f"{path}: over {MAX_LOG_BYTES >> 20} MB; is it the right file?")
    messages = list(islice(read_log(path, reader), MAX_MESSAGES + 1))
    if len(messages) > MAX_MESSAGES:
        raise InputError(f"{path}: over {MAX_MESSAGES:,} messages; send a part of it")
    return messages


def start_of(messages: list[LogMessage], seconds: float) -> list[LogMessage]:
    """What a scene of so many seconds needs. For 0, all."""
    return [m for m in messages if not seconds or m.toa_s < seconds + _MARGIN_S]


def slotted_log(path: str | os.PathLike[str], seconds: float = 0) -> list[SlottedMessage]:
    """The log's messages in their own slots, for a Scene's `messages`.

    With `seconds`, it gives little more than that much of the log.
    """
    messages = messages_of(path)
    if not keeps_time(messages):
        raise InputError(f"{path} has no stamps and too few reports to tell its times")
    return in_slots(start_of(messages, seconds))
