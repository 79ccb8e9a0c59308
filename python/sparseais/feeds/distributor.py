# SPDX-License-Identifier: GPL-3.0-or-later
"""Hands each batch of messages to the feeds that want them."""

import math
import time
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

from ..errors import InputError
from ..station import Station
from .batch import Batch, Record
from .destination import Destination
from .feed import Feed
from .link import Item, Link

# Whoever gets NMEA without a time takes it for the present. A minute is 600 m at 20 knots.
UNDATED_MAX_AGE_S = 60
USUAL_QUEUE = 10_000
# A quarter of an hour with every slot of both channels full, in some 35 MB.
BURSTS_QUEUE = 70_000


class _Route(NamedTuple):
    feed: Feed
    format: str
    tag: str
    passes: Callable[[Record], bool] | None


class Distributor:
    """Opens its files and ports at once, and closes them when it is gone.

    `tag` is for destinations that have none of their own. `notify` gets news of the feeds, from
    their threads.
    """

    def __init__(
        self,
        targets: Sequence[Destination],
        tag: str,
        live: bool,
        notify: Callable[[str], None],
        station: Station | None = None,
        tell_of_files: bool = False,
    ) -> None:
        #: Those that go over the network, and those that write files.
        self.remote: list[Feed] = []
        self.local: list[Feed] = []
        self._routes: list[_Route] = []
        #: Those of the remote that take bursts, which `deliver` does not give them.
        self._for_hubs: list[Feed] = []
        weakref.finalize(self, _close, self.remote, self.local)
        station = station or Station()
        names: Counter[str] = Counter()
        # Files come last, so that a wrong address leaves no empty file behind.
        for target in sorted(targets, key=lambda target: target.scheme == "file"):
            names[target.name] += 1
            name = target.name + (f" ({names[target.name]})" if names[target.name] > 1 else "")
            local, own_tag = target.scheme == "file", target.tag(tag)
            try:
                passes = _filter(target, station)
                link = _link(target, station, own_tag or tag)
            except InputError as error:
                raise InputError(str(error) if local else f"{name}: {error}") from None
            max_age_s = _max_age_s(target, own_tag, live)
            told = notify if tell_of_files or not local else None
            for_hub = target.format == "bursts"
            limit = target.options.queue or (BURSTS_QUEUE if for_hub else USUAL_QUEUE)
            feed = Feed(name, link, live, limit, max_age_s, told)
            (self.local if local else self.remote).append(feed)
            if for_hub:
                self._for_hubs.append(feed)
            else:
                self._routes.append(_Route(feed, target.format, own_tag, passes))

    @property
    def feeds(self) -> list[Feed]:
        return [*self.remote, *self.local]

    @property
    def takes_messages(self) -> bool:
        return bool(self._routes)

    def burst_sender(self) -> Any:
        """The block for the feeds that take bursts, or None if there are none."""
        if not self._for_hubs:
            return None
        from .bursts import burst_sender

        return burst_sender(self._for_hubs, partial(_flush, self._for_hubs))

    def deliver(self, batch: Batch) -> None:
        for route in self._routes:
            try:
                items = _items(route, batch)
            except Exception as error:
                # What one format cannot express must not cost the other feeds their messages.
                route.feed.lose(len(batch.bursts), error)
            else:
                if items:
                    route.feed.put(items)

    def flush(self) -> None:
        """Returns when every feed has sent what it holds, has failed, or is late."""
        _flush([route.feed for route in self._routes])


def _flush(feeds: list[Feed]) -> None:
    start = time.monotonic()
    for feed in feeds:
        feed.hurry()
    for feed in feeds:
        feed.wait(start)


def _items(route: _Route, batch: Batch) -> list[Item]:
    feed, format, tag, passes = route
    items, bursts = batch.items(format, tag), batch.bursts
    if passes:
        chosen = [*map(passes, batch.records)]
        items, bursts = [*compress(items, chosen)], [*compress(bursts, chosen)]
        feed.filtered += len(chosen) - len(items)
    if not feed.link.addressed:
        return items
    return [(feed.link.address(b), text) for b, (_, text) in zip(bursts, items, strict=True)]


def _close(remote: list[Feed], local: list[Feed]) -> None:
    for feed in remote:
        feed.close(wait=False)
    # A thread that comes back from C++ while Python ends would abort the process.
    for feed in local:
        feed.close(wait=True)


def _max_age_s(target: Destination, tag: str, live: bool) -> float:
    if target.options.max_age is not None:
        return target.options.max_age or math.inf
    undated = target.format == "nmea" and not tag and target.scheme != "file"
    return UNDATED_MAX_AGE_S + (target.options.period or 0) if live and undated else math.inf


def _filter(target: Destination, station: Station) -> Callable[[Record], bool] | None:
    if not target.options.filters:
        return None
    from .filters import Filter

    return Filter(target.options, station).passes


def _link(target: Destination, station: Station, tag: str) -> Link:
    scheme = target.scheme
    if scheme == "file":
        from .logs import LogLink

        return LogLink(target)
    context: Any = None
    if scheme in ("tls", "https", "mqtts"):
        from .tls import tls_context

        context = tls_context(target.options)
    if scheme.startswith("http"):
        from .posting import HttpLink

        return HttpLink(target, station, context)
    if target.format == "bursts":
        from .bursts import BurstLink

        return BurstLink(target, context, station, tag)
    if scheme.startswith("mqtt"):
        if target.options.position:
            raise InputError("over MQTT, position applies only to format=bursts")
        from .mqtt import MqttLink

        return MqttLink(target, context)
    from .sockets import ServerLink, TcpLink, UdpLink

    if scheme == "serve":
        return ServerLink(target)
    return UdpLink(target) if scheme == "udp" else TcpLink(target, context)
