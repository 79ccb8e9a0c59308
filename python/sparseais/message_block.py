# SPDX-License-Identifier: GPL-3.0-or-later
"""What the Python blocks that only pass messages share."""

from collections.abc import Callable
from typing import Any

import pmt
from gnuradio import gr

SYSTEM = pmt.intern("system")


class MessageBlock(gr.basic_block):
    """Survives a bad message, and empties its queues before it ends."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, in_sig=None, out_sig=None)
        #: Messages that were not what their port takes.
        self.rejected = 0
        self._inputs: dict[str, tuple[Any, Callable[[Any], None]]] = {}
        self.set_msg_handler(SYSTEM, self._on_system)

    def add_input(self, name: str, handle: Callable[[Any], None]) -> None:
        def guarded(message: Any) -> None:
            # An exception would end the block's thread, and hang the flowgraph.
            try:
                handle(message)
            except ValueError as error:
                self.rejected += 1
                if self.rejected == 1:
                    gr.logger(self.alias()).warn(f"ignoring a message on {name}: {error}")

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

    def drain(self, name: str) -> None:
        """Handles now what waits on an input."""
        port, handle = self._inputs[name]
        while not self.empty_p(port):
            handle(self.delete_head_nowait(port))

    def producer_ended(self) -> bool:
        """Called as each producer ends. Gives whether this block should end too."""
        return True

    def _on_system(self, message: Any) -> None:
        # The scheduler serves the ports in turn, so "done" can overtake the last messages.
        for name in self._inputs:
            self.drain(name)
        if self.producer_ended():
            self.system_handler(message)
