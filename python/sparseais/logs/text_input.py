# SPDX-License-Identifier: GPL-3.0-or-later
"""What a file and a live feed of NMEA have in common."""

import select
import socket
from collections.abc import Callable, Iterator
from typing import Any

#: Small enough that the sinks' queues stay short: some 1,300 sentences.
PIECE_BYTES = 1 << 16
# After so long without text, nothing waits for the next sentence any more.
PAUSE_S = 1.0


class Stopped(Exception):
    """The reading is to end."""


class Waiter:
    """Waits for input, calls `on_pause` when there is a lull, and can be stopped from anywhere."""

    def __init__(self, on_pause: Callable[[], None] = lambda: None) -> None:
        self.stopped = False
        self._on_pause = on_pause
        self._bell, self._push = socket.socketpair()

    def __del__(self) -> None:
        self._bell.close()
        self._push.close()

    def stop(self) -> None:
        if not self.stopped:
            self.stopped = True
            self._push.send(b".")

    def until_readable(self, descriptor: Any) -> None:
        if not self.wait(PAUSE_S, descriptor):
            self._on_pause()
            self.wait(None, descriptor)

    def wait(self, seconds: float | None, descriptor: Any = None) -> bool:
        """Whether the descriptor became readable in that time."""
        poll = select.poll()
        for watched in (self._bell, descriptor):
            if watched is not None:
                poll.register(watched, select.POLLIN)
        ready = poll.poll(None if seconds is None else 1000 * seconds)
        if self.stopped:
            raise Stopped
        return bool(ready)


class TextInput:
    name: str
    #: Whether a message without a stamp was heard just now.
    live = False
    #: Why no text is coming, or None.
    trouble: str | None = None
    reconnections = 0

    def pieces(self, waiter: Waiter) -> Iterator[str | None]:
        """The text as it comes. None marks a break, which no line or message spans."""
        raise NotImplementedError

    def progress(self) -> float | None:
        return None
