# SPDX-License-Identifier: GPL-3.0-or-later
"""The messages that went out minutes ago, at 16 bytes each, so that a late copy is known."""

from collections import deque
from typing import NamedTuple

import numpy as np

from .earth import Floats, Whole

#: A message is known again for this long, which covers a station that was cut off for ten minutes.
MEMORY_S = 900
_PAGE_S = 30


class _Page(NamedTuple):
    closed_s: float
    earliest_s: float
    latest_s: float
    #: In order of the hashes.
    hashes: Whole
    times_s: Floats


class Past:
    def __init__(self) -> None:
        self._pages: deque[_Page] = deque()
        self._open: dict[int, list[float]] = {}
        self._opened_s = self._latest_s = -np.inf

    def add(self, payload: bytes, time_s: float) -> None:
        self._open.setdefault(hash(payload), []).append(time_s)

    def age(self, now: float) -> None:
        if now - self._opened_s >= _PAGE_S and self._open:
            entries = [(key, time_s) for key in sorted(self._open) for time_s in self._open[key]]
            hashes, times_s = map(np.array, zip(*entries, strict=True))
            self._pages.append(_Page(now, times_s.min(), times_s.max(), hashes, times_s))
            self._latest_s = max(page.latest_s for page in self._pages)
            self._open, self._opened_s = {}, now
        while self._pages and self._pages[0].closed_s < now - MEMORY_S:
            self._pages.popleft()

    def holds(self, payload: bytes, time_s: float, within_s: float) -> bool:
        key = hash(payload)
        times_s = [*self._open.get(key, ())]
        for page in self._pages if time_s - within_s < self._latest_s else ():
            if page.earliest_s - within_s < time_s < page.latest_s + within_s:
                first, last = page.hashes.searchsorted(key), page.hashes.searchsorted(key, "right")
                times_s += page.times_s[first:last].tolist()
        return any(abs(each - time_s) < within_s for each in times_s)
