# SPDX-License-Identifier: GPL-3.0-or-later
"""A byte stream from a radio, on which silence is a failure."""

import socket
import time
from threading import Event
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .radio import RadioDown

STALL_S = 4.0
_POLL_S = 0.1


class Broken(RadioDown):
    def __init__(self) -> None:
        super().__init__("the connection ended: if this repeats, check the radio's cable and power")


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def checked(cls, host: object, port: object) -> Self:
        # A Kraken's control port is the next one up.
        if not (isinstance(port, int) and 0 < port < 65535):
            raise InputError(f"the port must be a whole number from 1 to 65534, not {port!r}")
        if not (isinstance(host, str) and host):
            raise InputError(f"the host must be a name or an address, not {host!r}")
        return cls(host, port)

    def next_port(self) -> "Address":
        return Address(self.host, self.port + 1)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Link:
    def __init__(self, connection: socket.socket, stopping: Event, stall_advice: str) -> None:
        connection.settimeout(_POLL_S)
        self.patience_s = STALL_S
        self._socket = connection
        self._stopping = stopping
        self._stall_advice = stall_advice

    @classmethod
    def connect(cls, address: Address, stopping: Event, *, absent: str, stalled: str) -> Self:
        """The two texts say what to do if nothing answers, and if the server falls silent."""
        try:
            return cls(socket.create_connection(address, STALL_S), stopping, stalled)
        except (socket.gaierror, UnicodeError) as error:
            raise RadioDown(f"no host is named {address.host}: check the name") from error
        except OSError as error:
            cause = (error.strerror or "timed out").lower()
            silence = f"nothing answers on port {address.port} ({cause})"
            raise RadioDown(f"{silence}: {absent}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError as error:
            raise Broken() from error

    def fileno(self) -> int:
        return self._socket.fileno()

    def stall(self) -> RadioDown:
        return RadioDown(f"nothing came for {self.patience_s:.0f} s: {self._stall_advice}")

    def await_data(self) -> None:
        self.read_some(np.empty(1, np.uint8), socket.MSG_PEEK)

    def read_some(self, into: NDArray[np.uint8], flags: int = 0) -> int:
        deadline = time.monotonic() + self.patience_s
        while not self._stopping.is_set():
            try:
                count = self._socket.recv_into(into.data, 0, flags)
            except TimeoutError:
                if time.monotonic() > deadline:
                    raise self.stall() from None
                continue
            except OSError as error:
                raise Broken() from error
            if not count:
                break
            return count
        raise Broken()

    def read(self, size: int) -> NDArray[np.uint8]:
        data = np.empty(size, np.uint8)
        filled = 0
        while filled < size:
            filled += self.read_some(data[filled:])
        return data
