# SPDX-License-Identifier: GPL-3.0-or-later
"""What the Python blocks that only pass messages share."""

from collections.abc import Callable
from typing import Any

import pmt
from gnuradio import gr

SYSTEM = pmt.intern("system")


def warn_sparingly(name: str, count: int, error: Exception) -> None:
    """Logs the 1st, 10th, 100th and so on of a block's errors."""
    if str(count).rstrip("0") == "1":
        gr.logger(name).warn(f"failed on a message ({count:,} so far): {_described(error)}")


def _described(error: Exception) -> str:
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


class MessageBlock(gr.basic_block):
    """Survives any exception in a handler, counts it, and empties its queues before it ends."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, in_sig=None, out_sig=None)
        #: Messages that were not what their port takes: their handler raised ValueError.
        self.rejected = 0
        #: All other exceptions.
        self.failures = 0
        self._last_error = ""
        self._inputs: dict[str, tuple[Any, Callable[[Any], None]]] = {}
        self.set_msg_handler(SYSTEM, self._on_system)

    def add_input(self, name: str, handle: Callable[[Any], None]) -> None:
        def guarded(message: Any) -> None:
            # An exception would end the block's thread, and hang the flowgraph.
            try:
                handle(message)
            except Exception as error:
                self.report(error)

        # GNU Radio finds a handler by its name.
        guarded.__name__ = f"_on_port_{name}"
        setattr(self, guarded.__name__, guarded)
        port = pmt.intern(name)
        self.message_port_register_in(port)
        self.set_msg_handler(port, guarded)
        self._inputs[name] = (port, guarded)

    def add_output(self, name: str) -> Any:
        port = pmt.intern(name)
        self.message_port_register_out(port)
        return port

    def report(self, error: Exception) -> None:
        """Counts an exception. Call it for one that a handler catches itself."""
        self._last_error = _described(error)
        if isinstance(error, ValueError):
            count = self.rejected = self.rejected + 1
        else:
            count = self.failures = self.failures + 1
        warn_sparingly(self.name(), count, error)

    def trouble(self) -> str | None:
        """A line for a run's summary, if there were exceptions."""
        if not (count := self.rejected + self.failures):
            return None
        messages = "1 message" if count == 1 else f"{count:,} messages, last"
        return f"{self.name()} failed on {messages} with: {self._last_error}"

    def drain(self, name: str) -> None:
        """Handles now what waits on an input."""
        port, handle = self._inputs[name]
        # Not empty_p, which reads the queue without its lock.
        while (message := self.delete_head_nowait(port)) is not None:
            handle(message)

    def producer_ended(self) -> bool:
        """Called as each producer ends. Gives whether this block should end too."""
        return True

    def _on_system(self, message: Any) -> None:
        # The scheduler serves the ports in turn, so "done" can overtake the last messages.
        for name in self._inputs:
            self.drain(name)
        try:
            if not self.producer_ended():
                return
        except Exception as error:
            self.report(error)
        self.system_handler(message)
