# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays stored bursts at their own pace."""

import threading
import time
from typing import Any

import pmt

from ..message_block import MessageBlock

# A longer pause is the time between two runs, or between two logs that were joined.
LONGEST_PAUSE_S = 600
# A network's messages come out of order by less than this.
LONGEST_STEP_BACK_S = 60

_UNIX_TIME, _TOA = pmt.intern("unix_time"), pmt.intern("toa_s")
_ZERO = pmt.from_double(0)


class Pacer(MessageBlock):
    """Passes each burst on when it is due. The source waits meanwhile, as for any slow block."""

    def __init__(self) -> None:
        super().__init__("pacer")
        self._port = self.add_output("bursts")
        self.add_input("bursts", self._pass_on)
        self._finishing = threading.Event()
        #: The latest burst's own time, and when it was due.
        self._latest: tuple[float, float] | None = None

    def finish(self) -> None:
        """Drops what is not yet due."""
        self._finishing.set()

    def _pass_on(self, pdu: Any) -> None:
        meta = pmt.car(pdu)
        heard = pmt.to_double(pmt.dict_ref(meta, _UNIX_TIME, _ZERO))
        heard = heard or pmt.to_double(pmt.dict_ref(meta, _TOA, _ZERO))
        latest, due = self._latest or (heard, time.monotonic())
        if not -LONGEST_STEP_BACK_S < heard - latest < LONGEST_PAUSE_S:
            latest = heard
        due += max(heard - latest, 0)
        self._latest = max(heard, latest), due
        if not self._finishing.wait(max(due - time.monotonic(), 0)):
            self.message_port_pub(self._port, pdu)
