# SPDX-License-Identifier: GPL-3.0-or-later
"""One transmission can be found in the waveform of each burst that it overlapped."""

from collections import deque

from ..sparseais_python import Burst

# The same bits this close together are one transmission: even the shortest lasts 10 ms.
_SAME_BURST_S = 0.005
#: Overlapping bursts come within this many of each other.
NEIGHBOURS = 32


class Repeats:
    def __init__(self) -> None:
        self._known: deque[tuple[float, tuple[int, str, bytes]]] = deque(maxlen=4 * NEIGHBOURS)

    def is_new(self, burst: Burst, run: int = 0) -> bool:
        """Whether the burst holds a message that was not noted yet. Notes it."""
        toa_s, message = burst.toa_s, (run, burst.channel, burst.payload)
        if not burst.crc_ok or any(
            known == message and abs(known_s - toa_s) < _SAME_BURST_S
            for known_s, known in self._known
        ):
            return False
        self._known.append((toa_s, message))
        return True
