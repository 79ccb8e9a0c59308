# SPDX-License-Identifier: GPL-3.0-or-later
"""An RTL-SDR behind osmocom's rtl_tcp server."""

import struct
from enum import IntEnum
from threading import Event

from . import rtl_chip
from .link import Address, Link
from .radio import Events, Radio, RadioDown, Remark, SampleStream, Shape, Tuned, Tuning

PORT = 1234
# The lowest rate that is a multiple of the bit rate and that every server can do: 4.6 Mbit/s.
DEFAULT_RATE = 288_000
_GREETING = struct.Struct(">4sI4x")


class _Set(IntEnum):
    FREQUENCY = 0x01
    RATE = 0x02
    MANUAL_GAIN = 0x03
    GAIN = 0x04
    PPM = 0x05
    BIAS_TEE = 0x0E


def _commands(settings: dict[_Set, float | None]) -> bytes:
    """What is None stays as the server's own options have it."""
    return b"".join(
        struct.pack(">BI", code, round(value) % 2**32)
        for code, value in settings.items()
        if value is not None
    )


class RtlTcp(Radio):
    format = "cu8"
    reports_gaps = False

    def __init__(self, address: Address, tuning: Tuning) -> None:
        self.name = f"rtl_tcp://{address}"
        self.tuning = tuning
        self._address = address
        self._rate = rtl_chip.dongle_rate(tuning, DEFAULT_RATE)
        self.shape = Shape(self._rate, 1)
        rtl_chip.check_gain(tuning)

    def stream(self, stopping: Event) -> Events:
        with Link.connect(
            self._address,
            stopping,
            absent="start rtl_tcp there, with -a 0.0.0.0 if that is another machine",
            stalled="rtl_tcp serves one client at a time, so close any other, or restart it",
        ) as link:
            magic, number = _GREETING.unpack(link.read(_GREETING.size).data)
            if magic != b"RTL0":
                raise RadioDown(f"{self._address} is not an rtl_tcp server: check the port")
            tuner = rtl_chip.TUNERS[number if number < len(rtl_chip.TUNERS) else 0]
            steps_db = rtl_chip.gain_steps_db(tuner)
            gain_db = rtl_chip.nearest_gain_db(self.tuning, steps_db)
            link.send(self._settings(gain_db))
            if tuner == "R828D":
                yield Remark(f"if it is an RTL-SDR Blog V4, its server {rtl_chip.V4_CURE}")
            yield Tuned(gain_db, steps_db, lambda db: link.send(_commands({_Set.GAIN: 10 * db})))
            link.await_data()
            yield SampleStream(link, self._rate)

    def _settings(self, gain_db: float | None) -> bytes:
        ppm = round(self.tuning.ppm)
        return _commands(
            {
                _Set.RATE: self._rate,
                _Set.PPM: ppm if self.tuning.ppm else None,
                _Set.FREQUENCY: self.tuning.freq_to_ask(ppm),
                _Set.MANUAL_GAIN: gain_db is not None,
                _Set.GAIN: None if gain_db is None else 10 * gain_db,
                _Set.BIAS_TEE: self.tuning.bias_tee,
            }
        )
