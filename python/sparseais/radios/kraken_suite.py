# SPDX-License-Identifier: GPL-3.0-or-later
"""A KrakenSDR behind Kraken Suite V2."""

import json
import struct
from threading import Event
from typing import Any

import numpy as np

from .kraken import CALIBRATING, Kraken
from .link import Broken, Link
from .radio import Events, Gap, Notice, RadioDown, Samples, Tuned

_HEADER = struct.Struct(">4s4I8xI")
_CONVERGED = 4
_STALE = 0x200
_AUTOMATIC_GAIN = -1
_MAX_LINE_BYTES = 1 << 16
# Reports come twice a second, so this many lines are ten seconds.
_MAX_LINES = 20
_RESTART = "restart Kraken Suite's heimdall server"
_CUT_SHORT = (
    "the server hung up in mid-packet, as it does when a packet does not fit its send buffer: "
    'on its machine, run `sudo sysctl -w net.ipv4.tcp_wmem="4096 4194304 4194304"` and restart it'
)


class KrakenSuite(Kraken):
    scheme = "kraken2"
    port = 8091
    format = "cs8"
    reports_gaps = False

    def stream(self, stopping: Event) -> Events:
        advice = {"absent": "start Kraken Suite's heimdall server", "stalled": _RESTART}
        with Link.connect(self._address.next_port(), stopping, **advice) as control:
            rate = self._tune(control)
        yield Tuned(self._gain_db)
        with Link.connect(self._address, stopping, **advice) as link:
            while True:
                yield from self._packet(link, rate)

    def _packet(self, link: Link, rate: float) -> Events:
        header = link.read(_HEADER.size).tobytes()
        magic, channels, length, phase_state, noise_source, retuning = _HEADER.unpack(header)
        if magic != b"MCHQ":
            raise self._foreign()
        self._check_size(channels, length, 2)
        frequencies = link.read(8 * channels).view("<f4")[::2].tolist()
        try:
            payload = link.read(2 * channels * length).reshape(channels, length, 2)
        except Broken:
            raise RadioDown(_CUT_SHORT) from None
        if phase_state & _STALE:
            yield Notice("the calibration is stale: unplug the antennas and press Recalibrate")
        elif phase_state & 0xFF != _CONVERGED or noise_source or retuning:
            yield CALIBRATING
        elif not all(map(self._is_tuned, frequencies)):
            yield self._mistuned()
        else:
            # Zero is 128 here, where cu8 has it half a step lower.
            yield Samples(payload[: self._antennas(channels)] ^ np.uint8(0x80), "cs8", rate)
            return
        yield Gap(length / rate, planned=True)

    def _tune(self, control: Link) -> float:
        """Changes only what differs, since a change costs a calibration. Returns the rate."""
        try:
            settings = self._await(control, "settings")["settings"]
            rate, freq, gain = (float(settings[k]) for k in ("sample_rate", "center_freq", "gain"))
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise self._foreign() from error
        self._check_rate(rate)
        if not self._is_tuned(freq):
            self._set(control, "frequency", round(self.tuning.freq))
        wanted = _AUTOMATIC_GAIN if self._gain_db is None else self._gain_db
        if not abs(gain - wanted) < 0.05:
            self._set(control, "gain", wanted)
        return rate

    def _set(self, control: Link, name: str, value: float) -> None:
        control.send(json.dumps({"command": f"set_{name}", name: value}).encode() + b"\n")
        reply = self._await(control, "status")
        if reply["status"] != "success":
            raise RadioDown(f"the DAQ refused the {name}: {reply.get('message')!r:.200}")

    def _await(self, control: Link, key: str) -> dict[str, Any]:
        """The next line that has this key."""
        for _ in range(_MAX_LINES):
            line = bytearray()
            while not line.endswith(b"\n") and len(line) < _MAX_LINE_BYTES:
                line += control.read(1).tobytes()
            try:
                message = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise self._foreign() from error
            if isinstance(message, dict) and key in message:
                return message
        raise RadioDown(f"the DAQ does not answer commands: {_RESTART}")
