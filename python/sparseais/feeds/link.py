# SPDX-License-Identifier: GPL-3.0-or-later
"""What a Feed needs of a protocol."""

import math
from collections.abc import Mapping
from typing import Any

#: A message's topic or file, where a link has several, and its text.
Item = tuple[str, bytes]

#: How long a server may take over any one step.
TIMEOUT_S = 10


class Rejected(OSError):
    """The destination will never take these messages, so they must not be sent again."""


class Link:
    """Calls come from one thread at a time. Any may raise OSError, but for `offer`."""

    #: The most items for one `send`.
    batch_size = 256
    #: The least time between sends, unless the queue fills.
    period_s = 0.0
    #: After this long without a send, `idle` is called.
    idle_s = math.inf
    #: Whether `address` is needed.
    addressed = False

    def address(self, burst: Mapping[str, Any]) -> str:
        return ""

    def connect(self) -> bool:
        """Gives whether the destination is now known to work."""
        return True

    def send(self, items: list[Item]) -> int:
        """Gives how many of the first went. The rest, or all after an error, come again."""
        raise NotImplementedError

    def offer(self, items: list[Item]) -> int:
        """Like `send`, but never waits. It saves waking the feed's thread."""
        return 0

    def idle(self) -> None:
        pass

    def disconnect(self) -> None:
        """Follows every `connect`, even one that failed."""

    def close(self) -> None:
        """The last call."""
