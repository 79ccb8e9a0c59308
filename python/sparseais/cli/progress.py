# SPDX-License-Identifier: GPL-3.0-or-later
"""A progress bar that can share a terminal with the messages."""

import sys
import time

from .streams import show

# With its figures, the bar is shorter than any sentence, so the next one overwrites it.
_WIDTH = 14


class ProgressBar:
    def __init__(self, shown: bool) -> None:
        self._shown = shown and sys.stderr.isatty()
        self._start = time.monotonic()

    def draw(self, share: float | None) -> None:
        """Shows the time left, or the time taken if `share` is not known."""
        if not self._shown:
            return
        seconds = time.monotonic() - self._start
        line = "decoding"
        if share is not None:
            filled = round(share * _WIDTH)
            line = f"{'█' * filled}{'░' * (_WIDTH - filled)} {share:4.0%}"
            seconds *= (1 - share) / max(share, 1e-3)
        show(f"{line} {seconds // 60:.0f}:{int(seconds % 60):02}\x1b[K\r")

    def clear(self) -> None:
        if self._shown:
            show("\x1b[K")
