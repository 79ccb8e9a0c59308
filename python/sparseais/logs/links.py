# SPDX-License-Identifier: GPL-3.0-or-later
"""Live NMEA: from a TCP server, on a UDP port, or from a serial receiver."""

import codecs
import errno
import io
import os
import re
import socket
import termios
import time
import tty
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

from ..errors import InputError
from .text_input import PIECE_BYTES, TextInput, Waiter

#: NMEA 0183's high speed, which AIS receivers use.
DEFAULT_BAUD = 38_400
_CONNECT_S = 4.0
_FIRST_RETRY_S, _LAST_RETRY_S = 0.25, 8.0
# A connection that lasts this long counts as a recovery.
_STEADY_S = 5.0
# A feed may be silent for hours, so only the kernel's probes can tell that its server is gone.
_KEEPALIVE = {socket.TCP_KEEPIDLE: 15, socket.TCP_KEEPINTVL: 4, socket.TCP_KEEPCNT: 3}
# Some 10,000 datagrams, if the kernel allows that much.
_UDP_BUFFER_BYTES = 1 << 23
# Many senders put no line end after a datagram's last sentence. Others cut anywhere.
_ENDS_WITH_SENTENCE = re.compile(rb"VD[MO],[^*\r\n]*\*\w\w[^\r\n!$\\]*\Z")

Notify = Callable[[str], None]


def is_link(source: str) -> bool:
    """Whether this names a live feed of NMEA."""
    return bool(re.match(r"(?i:tcp://|udp://|serial:)|/dev/(tty|serial|pts/|rfcomm)", source)) or (
        os.path.realpath(source).startswith(("/dev/tty", "/dev/pts/")) and source != "/dev/stdin"
    )


def open_link(source: str, baud: int | None, notify: Notify) -> TextInput:
    scheme, _, rest = source.partition(":")
    if scheme.lower() not in ("tcp", "udp"):
        path = rest.removeprefix("//") if scheme.lower() == "serial" else source
        return _SerialPort(path, baud or DEFAULT_BAUD, notify)
    if baud:
        raise InputError("--baud applies only to a serial port")
    host, port = _address(source, rest.removeprefix("//"))
    return _TcpClient(host, port, notify) if scheme.lower() == "tcp" else _UdpPort(host, port)


def _address(source: str, text: str) -> tuple[str, int]:
    try:
        url = urlsplit(f"//:{text}" if text.rstrip("/").isdigit() else f"//{text}")
        if url.port and not (url.path.strip("/") or url.query or url.username):
            (url.hostname or "").encode("idna")
            return url.hostname or "127.0.0.1", url.port
    except ValueError:
        pass
    raise InputError(f"{source!r} is not tcp://HOST:PORT or udp://[HOST:]PORT")


def _url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


class _UdpPort(TextInput):
    live = True

    def __init__(self, host: str, port: int) -> None:
        self.name = _url("udp", host, port)
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            # Most senders have only IPv4, and "localhost" is both.
            family, kind, _, _, address = min(found, key=lambda entry: entry[0])
            self._socket = socket.socket(family, kind)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _UDP_BUFFER_BYTES)
            self._socket.bind(address)
        except OSError as error:
            hint = "; HOST is an address of this machine, or 0.0.0.0 for all of them"
            raise InputError(
                f"cannot listen on {self.name}: {error.strerror}"
                + ("" if error.errno == errno.EADDRINUSE else hint)
            ) from None
        self._socket.setblocking(False)

    def pieces(self, waiter: Waiter) -> Iterator[str | None]:
        while True:
            waiter.until_readable(self._socket)
            piece = bytearray()
            try:
                while len(piece) < PIECE_BYTES:
                    datagram = self._socket.recv(PIECE_BYTES).rstrip(b"\0")
                    piece += datagram + (b"\n" if _ENDS_WITH_SENTENCE.search(datagram) else b"")
            except BlockingIOError:
                pass
            yield piece.decode(errors="replace")


class _Connection(TextInput):
    """Opens again whenever it ends, and says when it comes and goes."""

    live = True
    trouble: str | None = "connecting"

    def __init__(self, name: str, notify: Notify) -> None:
        self.name = name
        self._notify = notify
        self._opened = False

    def pieces(self, waiter: Waiter) -> Iterator[str | None]:
        retry_s = _FIRST_RETRY_S
        while True:
            began = time.monotonic()
            try:
                with self._open() as stream:
                    self.reconnections += self._opened
                    self._opened = True
                    yield from self._read(stream, waiter)
                trouble = "the connection ended"
            except OSError as error:
                trouble = self._explain(error)
            yield None
            if trouble != self.trouble:
                self.trouble = trouble
                self._notify(f"{self.name}: {trouble}. Trying again.")
            if time.monotonic() - began > _STEADY_S:
                retry_s = _FIRST_RETRY_S
            waiter.wait(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _read(self, stream: Any, waiter: Waiter) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        # A server that hangs up at once has not come back.
        if not waiter.wait(_FIRST_RETRY_S, stream):
            self._announce_recovery()
        while True:
            waiter.until_readable(stream)
            if not (piece := os.read(stream.fileno(), PIECE_BYTES)):
                return
            self._announce_recovery()
            yield decoder.decode(piece)

    def _announce_recovery(self) -> None:
        if self.trouble:
            self.trouble = None
            self._notify(f"{self.name}: connected")

    def _open(self) -> Any:
        raise NotImplementedError

    def _explain(self, error: OSError) -> str:
        return (error.strerror or "timed out").lower()


class _TcpClient(_Connection):
    def __init__(self, host: str, port: int, notify: Notify) -> None:
        super().__init__(_url("tcp", host, port), notify)
        self._address = host, port

    def _open(self) -> socket.socket:
        connection = socket.create_connection(self._address, _CONNECT_S)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _KEEPALIVE.items():
            connection.setsockopt(socket.IPPROTO_TCP, option, value)
        return connection

    def _explain(self, error: OSError) -> str:
        if isinstance(error, socket.gaierror):
            return f"no host is named {self._address[0]}: check the name"
        return super()._explain(error)


class _SerialPort(_Connection):
    def __init__(self, path: str, baud: int, notify: Notify) -> None:
        super().__init__(path, notify)
        self._speed = getattr(termios, f"B{baud}", None)
        if not self._speed:
            raise InputError(f"no serial port runs at {baud} baud; 38400 and 4800 are usual")

    def _open(self) -> io.FileIO:
        port = io.FileIO(os.open(self.name, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK))
        try:
            tty.setraw(port.fileno(), termios.TCSANOW)
            modes = termios.tcgetattr(port)
            modes[tty.CFLAG] |= termios.CLOCAL | termios.CREAD
            modes[tty.ISPEED] = modes[tty.OSPEED] = self._speed
            termios.tcsetattr(port, termios.TCSANOW, modes)
        except termios.error as error:
            port.close()
            if error.args[0] == errno.ENOTTY:
                raise InputError(f"{self.name} is not a serial port") from None
            raise OSError(*error.args) from None
        return port

    def _explain(self, error: OSError) -> str:
        if error.errno == errno.EACCES:
            return "no permission: add this user to the group dialout, and log in again"
        if error.errno in (errno.ENOENT, errno.EIO):
            return "the port is not there: plug the receiver in, or see /dev/serial/by-id"
        return super()._explain(error)
