# SPDX-License-Identifier: GPL-3.0-or-later
"""A message block that publishes from a thread of its own."""

import threading

from .message_block import MessageBlock
from .sparseais_python import end_stream


class ThreadedSource(MessageBlock):
    """A subclass's `_run` publishes until it is done or `_finishing`, and then ends the stream."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.error: str | None = None
        self._finishing = False
        self._thread: threading.Thread | None = None

    def start(self) -> bool:
        self._finishing = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return True

    def stop(self) -> bool:
        self.finish()
        if self._thread:
            end_stream(self.to_basic_block())
            self._thread.join()
        return True

    def finish(self) -> None:
        """Ends early. What it holds still comes out."""
        self._finishing = True

    def _run(self) -> None:
        raise NotImplementedError
