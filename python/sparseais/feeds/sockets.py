# SPDX-License-Identifier: GPL-3.0-or-later
"""Lines over UDP, to a TCP server, and to TCP clients."""

import select
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from ..errors import InputError
from .destination import Destination
from .link import TIMEOUT_S, Item, Link

# Over months, a name's address changes.
LOOK_UP_EVERY_S = 600
# A connection whose data is not acknowledged for this long is dead.
UNACKNOWLEDGED_MS = 60_000
# A socket that polls as writable has room for this much.
SURE_ROOM_BYTES = 2048
MAX_CLIENTS = 500
# With the kernel's share, a client may be some minutes behind.
MAX_CLIENT_BYTES = 128 << 10
_READ_BYTES = 1 << 16
_MOST_READS = 16


def _look_up(target: Destination, kind: socket.SocketKind) -> tuple[socket.AddressFamily, Any]:
    """Prefers IPv4, which is all that some chart plotters listen on."""
    found = socket.getaddrinfo(target.host, target.port, type=kind)
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


class UdpLink(Link):
    """A datagram per line."""

    def __init__(self, target: Destination) -> None:
        self._target = target
        self._socket: socket.socket | None = None

    def connect(self) -> bool:
        family, self._address = _look_up(self._target, socket.SOCK_DGRAM)
        self._looked_up = time.monotonic()
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        # Boats often feed all their displays through the network's broadcast address.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        return True

    def send(self, items: list[Item]) -> int:
        self._send(items[0][1], 0)
        return 1 + self.offer(items[1:])

    def offer(self, items: list[Item]) -> int:
        if time.monotonic() > self._looked_up + LOOK_UP_EVERY_S:
            self._looked_up = time.monotonic()
            threading.Thread(target=self._follow_name, daemon=True).start()
        for count, (_, lines) in enumerate(items):
            try:
                self._send(lines, socket.MSG_DONTWAIT)
            except OSError:
                return count
        return len(items)

    def disconnect(self) -> None:
        if self._socket:
            self._socket.close()

    def _send(self, lines: bytes, flags: int) -> None:
        assert self._socket
        for line in lines.splitlines(keepends=True):
            self._socket.sendto(line, flags, self._address)

    def _follow_name(self) -> None:
        # While the name server is away, the old address is the best there is.
        with suppress(OSError):
            family, address = _look_up(self._target, socket.SOCK_DGRAM)
            if self._socket and family == self._socket.family:
                self._address = address


class TcpLink(Link):
    """A client, with TLS if there is a `context`."""

    # A server that has hung up on a quiet feed is noticed within this time.
    idle_s = 10

    def __init__(self, target: Destination, context: Any = None) -> None:
        self._target, self._context = target, context
        self._socket: socket.socket | None = None

    def connect(self) -> bool:
        host = self._target.host
        plain = self._socket = socket.create_connection((host, self._target.port), TIMEOUT_S)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        plain.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNACKNOWLEDGED_MS)
        if self._context:
            self._socket = self._context.wrap_socket(plain, server_hostname=host)
        self._events = select.poll()
        self._events.register(self._socket or plain, select.POLLIN | select.POLLOUT)
        return True

    def send(self, items: list[Item]) -> int:
        assert self._socket
        self.idle()
        self._socket.sendall(b"".join([lines for _, lines in items]))
        return len(items)

    def offer(self, items: list[Item]) -> int:
        assert self._socket
        data = b"".join([lines for _, lines in items])
        if len(data) > SURE_ROOM_BYTES or [e for _, e in self._events.poll(0)] != [select.POLLOUT]:
            return 0
        try:
            self._socket.sendall(data)
        except OSError:
            return 0
        return len(items)

    def idle(self) -> None:
        """Unread input would block a server that talks, and turn our close into a reset."""
        assert self._socket
        if not any(event & ~select.POLLOUT for _, event in self._events.poll(0)):
            return
        # What came may be TLS's own, which gives nothing to read.
        self._socket.settimeout(0.001)
        with suppress(TimeoutError):
            # Its hanging up shows only behind what it said first.
            for _ in range(_MOST_READS):
                if not self._socket.recv(_READ_BYTES):
                    raise ConnectionError("the server hung up")
        self._socket.settimeout(TIMEOUT_S)

    def disconnect(self) -> None:
        if connection := self._socket:
            self._socket = None
            with connection:
                connection.setblocking(False)
                connection.recv(_READ_BYTES)


class ServerLink(Link):
    """Serves any number of clients, and cuts off one that falls far behind.

    The kernel completes connections, which are taken up when there is text.
    """

    def __init__(self, target: Destination) -> None:
        try:
            family, address = _look_up(target, socket.SOCK_STREAM)
            both = family == socket.AF_INET6 and socket.has_dualstack_ipv6()
            self._listener = socket.create_server(
                address, family=family, backlog=socket.SOMAXCONN, dualstack_ipv6=both
            )
        except OSError as error:
            reason = (error.strerror or "").partition(" (while")[0]
            raise InputError(f"cannot serve TCP on {target.host}:{target.port}: {reason}") from None
        self._listener.setblocking(False)
        self._events = select.poll()
        self._events.register(self._listener, select.POLLIN)
        self._clients: dict[int, socket.socket] = {}
        self._unsent: dict[int, bytes] = {}

    def send(self, items: list[Item]) -> int:
        for number, _ in self._events.poll(0):
            if number in self._clients:
                self._discard_input(number)
            else:
                self._accept()
        fresh = b"".join([lines for _, lines in items])
        for number, client in list(self._clients.items()):
            data = self._unsent.pop(number, b"") + fresh
            try:
                data = data[client.send(data, socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL) :]
            except BlockingIOError:
                pass
            except OSError:
                self._cut_off(number)
                continue
            if len(data) > MAX_CLIENT_BYTES:
                self._cut_off(number)
            elif data:
                self._unsent[number] = data
        return len(items)

    offer = send

    def close(self) -> None:
        for number in list(self._clients):
            self._discard_input(number)
            self._cut_off(number)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if len(self._clients) >= MAX_CLIENTS:
                    client.close()
                    continue
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._clients[client.fileno()] = client
                self._events.register(client, select.POLLIN)

    def _discard_input(self, number: int) -> None:
        with suppress(OSError):
            self._clients[number].recv(_READ_BYTES, socket.MSG_DONTWAIT)

    def _cut_off(self, number: int) -> None:
        self._events.unregister(number)
        self._clients.pop(number).close()
