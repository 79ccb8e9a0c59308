# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a radio's samples their time."""

import math
from fractions import Fraction

#: How far the count of samples may stray from the host's clock before it is set again.
TOLERANCE_S = 0.2
# Samples are often late and never early, so the least delay over this span is the true error.
_WINDOW_S = 3.0
# A stream further ahead than a late start explains is being replayed fast, and keeps its own time.
_MAX_LEAD_S = 2.0


class StreamClock:
    """Counts samples and reported gaps, and holds that count to the host's clock.

    A crystal that is 50 ppm off would stray by 4 s a day, and some servers drop samples silently.
    Times are seconds of the host's monotonic clock.
    """

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._origin = -math.inf
        self._count = 0
        self._gap_s: float | None = None
        self._unix_offset = 0.0
        self._presumed_s = 0.0
        self._settled_delay = 0.0
        self._least_delay = math.inf
        self._window_end = math.inf
        #: Seconds that the last `stamp` skipped because of `skip`.
        self.skipped_s = 0.0
        #: Seconds by which the last `stamp` found the stream suddenly behind, or caught up.
        self.slipped_s = 0.0

    def skip(self, seconds: float | None) -> None:
        """Samples are missing before the next ones. None leaves it to their arrival to say."""
        unknown = seconds is None or self._gap_s is None
        self._gap_s = None if unknown else (self._gap_s or 0) + (seconds or 0)

    def stamp(self, count: int, arrival: float, unix_offset: float) -> Fraction | None:
        """The Unix time of the first of `count` samples, or None if they follow on from the last.

        `unix_offset` is Unix time less monotonic time. It steps when the host's clock is set.
        """
        expected = self._origin + self._count / self._rate
        latest = arrival - count / self._rate
        self.skipped_s = self.slipped_s = 0.0
        if self._gap_s == 0:
            start = expected + self._correction(latest - expected, arrival)
        else:
            start = max(expected, latest)
            # A gap that ends in the future is wrong: another machine's clock was set, or this is
            # SoapyRTLSDR 0.3.3, which counts each sample twice.
            if self._gap_s is not None and expected + self._gap_s < start + _MAX_LEAD_S / 2:
                start = expected + self._gap_s
            else:
                self._settled_delay = self._presumed_s = 0.0
                self._open_window(arrival)
            self.skipped_s = start - expected if math.isfinite(expected) else 0.0
        self._gap_s = 0.0
        clock_was_set = abs(unix_offset - self._unix_offset) > TOLERANCE_S
        if start == expected and not clock_was_set:
            self._count += count
            return None
        if clock_was_set:
            self._unix_offset = unix_offset
        self._origin, self._count = start, count
        return Fraction(start) + Fraction(self._unix_offset)

    def _open_window(self, now: float) -> None:
        self._least_delay, self._window_end = math.inf, now + _WINDOW_S

    def _correction(self, delay: float, arrival: float) -> float:
        self._least_delay = min(self._least_delay, delay)
        if arrival < self._window_end:
            return 0.0
        delay = self._least_delay
        self._open_window(arrival)
        if abs(delay) <= TOLERANCE_S or delay < -(_MAX_LEAD_S + self._presumed_s):
            self._settled_delay = delay
            return 0.0
        # Drift creeps past the tolerance; a loss, or a backlog that clears, jumps past it.
        if abs(delay - self._settled_delay) > TOLERANCE_S / 4:
            self.slipped_s = max(delay, -self._presumed_s)
            self._presumed_s += self.slipped_s
        self._settled_delay = 0.0
        return delay
