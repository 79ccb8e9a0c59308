# SPDX-License-Identifier: GPL-3.0-or-later
"""Rebuilt bursts against what was sent."""

import math
from collections import deque
from dataclasses import dataclass

from ..sparseais_python import Burst
from .layout import BIT_RATE
from .measures import bit_errors, squared_error

# A source runs ahead of the receiver by its buffers: a few seconds of signal.
_MOST_WAITING = 2048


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
    """Pairs bursts with transmissions, whichever comes first."""

    def __init__(self) -> None:
        self.quality = Quality()
        self._sent: deque[tuple[float, Burst]] = deque(maxlen=_MOST_WAITING)
        self._heard: deque[tuple[float, tuple[Burst, Burst]]] = deque(maxlen=_MOST_WAITING)

    def add_sent(self, sent: Burst) -> None:
        for index, (toa_s, pair) in enumerate(self._heard):
            if _coincide(toa_s, sent.toa_s) and pair[0].channel == sent.channel:
                del self._heard[index]
                return self._score(*pair, sent)
        self._sent.append((sent.toa_s, sent))

    def add_heard(self, rebuilt: Burst, demodulated: Burst) -> None:
        toa_s = rebuilt.toa_s
        for index, (sent_s, sent) in enumerate(self._sent):
            if _coincide(toa_s, sent_s) and sent.channel == rebuilt.channel:
                del self._sent[index]
                return self._score(rebuilt, demodulated, sent)
        self._heard.append((toa_s, (rebuilt, demodulated)))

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


def _coincide(first_s: float, second_s: float) -> bool:
    return abs(first_s - second_s) * BIT_RATE < 0.5
