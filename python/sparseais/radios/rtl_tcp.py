# SPDX-License-Identifier: GPL-3.0-or-later
"""An RTL-SDR behind osmocom's rtl_tcp server."""

import struct
from enum import IntEnum
from threading import Event

import numpy as np

from . import rtl_chip
from .link import Address, Link
from .radio import BATCH_S, Events, Radio, RadioDown, Samples, Shape, Tuning

PORT = 1234
# The lowest rate that is a multiple of the bit rate and that every server can do: 4.6 Mbit/s.
DEFAULT_RATE = 288_000
_GREETING_BYTES = 12
_READ_BYTES = 1 << 18


class _Set(IntEnum):
    FREQUENCY = 0x01
    RATE = 0x02
    MANUAL_GAIN = 0x03
    GAIN = 0x04
    PPM = 0x05
    BIAS_TEE = 0x0E


class RtlTcp(Radio):
    reports_gaps = False

    def __init__(self, address: Address, tuning: Tuning) -> None:
        self.name = f"rtl_tcp://{address}"
        self.tuning = tuning
        self._address = address
        self._rate = rtl_chip.dongle_rate(tuning, DEFAULT_RATE)
        self.shape = Shape(self._rate, 1)
        gain = rtl_chip.gain_tenths(tuning)
        settings = {
            _Set.RATE: self._rate,
            # Without --ppm, the server's own -P stands.
            _Set.PPM: tuning.ppm or None,
            _Set.FREQUENCY: round(tuning.freq),
            _Set.MANUAL_GAIN: gain is not None,
            _Set.GAIN: gain,
            _Set.BIAS_TEE: bool(tuning.bias_tee),
        }
        self._commands = b"".join(
            struct.pack(">BI", code, value % 2**32)
            for code, value in settings.items()
            if value is not None
        )

    def stream(self, stopping: Event) -> Events:
        with Link.connect(
            self._address,
            stopping,
            absent="start rtl_tcp there, with -a 0.0.0.0 if that is another machine",
            stalled="rtl_tcp serves one client at a time, so close any other, or restart it",
        ) as link:
            if link.read(_GREETING_BYTES)[:4].tobytes() != b"RTL0":
                raise RadioDown(f"{self._address} is not an rtl_tcp server: check the port")
            link.send(self._commands)
            buffer = np.empty(_READ_BYTES, np.uint8)
            held = 0
            while True:
                held += link.read_some(buffer[held:])
                count, held = divmod(held, 2)
                if count:
                    yield Samples(buffer[: 2 * count].reshape(1, -1, 2).copy(), "cu8", self._rate)
                if held:
                    buffer[0] = buffer[2 * count]
                if count < 2 * BATCH_S * self._rate:
                    stopping.wait(BATCH_S)
