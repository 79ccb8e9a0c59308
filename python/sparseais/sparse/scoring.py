# SPDX-License-Identifier: GPL-3.0-or-later
"""Rebuilt bursts against what was sent."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import takewhile

from ..sparseais_python import Burst
from .layout import BIT_RATE
from .measures import bit_errors, squared_error

# Nothing holds a source back while codes queue up, so it can run far ahead.
_MOST_WAITING = 200_000
# How far out of order bursts may come.
_DISORDER_S = 0.5


@dataclass
class Quality:
    """Totals over the rebuilt bursts whose transmission is known."""

    bursts: int = 0
    #: Those that gave the message that was sent.
    right: int = 0
    bits: int = 0
    bit_errors: int = 0
    squared_error: float = 0
    squared_toa_error: float = 0

    @property
    def ber(self) -> float:
        return self.bit_errors / self.bits if self.bits else math.nan

    @property
    def rmse(self) -> float:
        """Of the waveform, relative to the clean one."""
        return math.sqrt(self.squared_error / self.bursts) if self.bursts else math.nan

    @property
    def toa_rmse_s(self) -> float:
        return math.sqrt(self.squared_toa_error / self.right) if self.right else math.nan


class Scorer:
    """Pairs each burst with its transmission, which must have come first. Both come in order."""

    def __init__(self) -> None:
        self.quality = Quality()
        self._sent: deque[Burst] = deque(maxlen=_MOST_WAITING)

    def add_sent(self, sent: Burst) -> None:
        self._sent.append(sent)

    def add_heard(self, rebuilt: Burst, demodulated: Burst) -> None:
        toa_s = rebuilt.toa_s
        while self._sent and self._sent[0].toa_s < toa_s - _DISORDER_S:
            self._sent.popleft()
        for sent in takewhile(lambda sent: sent.toa_s < toa_s + _DISORDER_S, self._sent):
            if abs(sent.toa_s - toa_s) * BIT_RATE < 0.5 and sent.channel == rebuilt.channel:
                self._sent.remove(sent)
                return self._score(rebuilt, demodulated, sent)

    def _score(self, rebuilt: Burst, demodulated: Burst, sent: Burst) -> None:
        errors, bits = bit_errors(demodulated, sent)
        quality = self.quality
        quality.squared_error += squared_error(rebuilt, sent)
        quality.bursts += 1
        quality.bits += bits
        quality.bit_errors += errors
        if demodulated.crc_ok and demodulated.payload == sent.payload:
            quality.right += 1
            quality.squared_toa_error += (demodulated.toa_s - sent.toa_s) ** 2
