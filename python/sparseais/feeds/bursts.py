# SPDX-License-Identifier: GPL-3.0-or-later
"""A station's bursts, failed ones too, on their way to a hub."""

import re
import secrets
import ssl
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from ..errors import InputError
from ..message_block import MessageBlock
from ..sparseais_python import encode_pdu
from ..station import Station
from . import wire
from .destination import Destination
from .feed import Feed
from .link import Item
from .mqtt import MqttLink

#: A broker that has just started has no subscribers. A hub tries twice a second.
HUB_RETURN_S = 2.0
#: A broker may acknowledge a packet, and die before it has passed that on.
_RESENT_PACKETS = 20


class BurstLink(MqttLink):
    """An item is a run's number and a record. A hub knows a record that comes twice."""

    batch_size = wire.MAX_RECORDS
    # A backlog too goes at this pace, since a broker drops what its subscriber cannot take.
    period_s = 0.1

    def __init__(
        self, target: Destination, context: ssl.SSLContext | None, station: Station, tag: str
    ) -> None:
        name = station.name or tag or target.user
        if not name:
            raise InputError("a hub needs the station's name: give one in station.toml, or --tag")
        if (
            re.search(r"[/+#{}]", name)
            or not name.isprintable()
            or len(name) > wire.MAX_NAME_LENGTH
        ):
            raise InputError(
                f"for a hub, a station's name has at most {wire.MAX_NAME_LENGTH} characters, "
                "and none of / + # { }"
            )
        if "{" in target.path or target.options.filters or target.options.retain:
            raise InputError(
                "format=bursts takes no filters, no retain, and no braces in its topic"
            )
        topic = f"{target.path.rstrip('/') or wire.DEFAULT_TOPIC}/{name}"
        super().__init__(replace(target, path=topic), context)
        self._place: wire.Place | None = None
        told = target.options.position is not False
        if told and station.latitude is not None and station.longitude is not None:
            self._place = station.latitude, station.longitude
        self._sent: deque[Item] = deque(maxlen=_RESENT_PACKETS)
        self._run, self._next_s = "", 0.0
        self._was_down = False

    def connect(self) -> bool:
        super().connect()
        if self._was_down:
            time.sleep(HUB_RETURN_S)
            for packet in self._sent:
                super().send([packet])
        return True

    def send(self, items: list[Item]) -> int:
        run = items[0][0]
        if run != self._run:
            self._run = run
            self._sent.clear()
        records = [record for _, record in takewhile(lambda item: item[0] == run, items)]
        packet = "", wire.pack(int(run), self._place, records)
        time.sleep(max(0.0, self._next_s - time.monotonic()))
        self._next_s = time.monotonic() + self.period_s
        super().send([packet])
        self._sent.append(packet)
        return len(records)

    def disconnect(self) -> None:
        self._was_down = True
        super().disconnect()


class burst_sender(MessageBlock):
    """Codes the bursts on port "bursts" for these feeds. Each start of the flowgraph is a run."""

    def __init__(self, feeds: Sequence[Feed], flush: Callable[[], None]) -> None:
        super().__init__("burst_sender")
        self._feeds, self._flush = feeds, flush
        self.start()
        self.add_input("bursts", self._send)

    def start(self) -> bool:
        self._run, self._serial = str(secrets.randbits(64)), 0
        return True

    def stop(self) -> bool:
        self._flush()
        return True

    def _send(self, pdu: Any) -> None:
        record = wire.pack_record(encode_pdu(pdu, "faithful", None), self._serial)
        self._serial += 1
        for feed in self._feeds:
            feed.put([(self._run, record)])
