# SPDX-License-Identifier: GPL-3.0-or-later
"""What was heard, against what was sent."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..sparseais_python import read_nmea

#: NMEA text, its lines, or objects with a payload and a channel, such as Bursts and Transmissions.
Messages = str | bytes | Iterable[Any]


@dataclass(frozen=True)
class Score:
    sent: int
    found: int
    #: Messages that nobody sent.
    false: int
    #: Copies beyond those that were sent.
    repeated: int

    @property
    def share(self) -> float:
        return self.found / self.sent if self.sent else 1.0


def score(sent: Messages, heard: Messages) -> Score:
    """Matches by channel and payload. Bursts that failed the CRC count for nothing."""
    truth, claims = _tally(sent), _tally(heard)
    extra = claims - truth
    false = sum(count for message, count in extra.items() if message not in truth)
    return Score(truth.total(), (truth & claims).total(), false, extra.total() - false)


def _tally(messages: Messages) -> Counter[tuple[bytes, str]]:
    if isinstance(messages, str | bytes):
        return Counter(read_nmea(messages))
    items: list[Any] = list(messages)
    if all(isinstance(item, str) for item in items):
        return _tally("\n".join(items))
    if not all(hasattr(item, "payload") for item in items):
        raise TypeError("score takes NMEA text, its lines, or bursts")
    return Counter((bytes(burst.payload), burst.channel) for burst in items if burst.payload)
