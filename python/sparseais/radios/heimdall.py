# SPDX-License-Identifier: GPL-3.0-or-later
"""A KrakenSDR behind the Heimdall DAQ's Ethernet interface."""

import struct
from contextlib import suppress
from threading import Event

import numpy as np
from numpy.typing import NDArray

from .kraken import CALIBRATING, Kraken
from .link import STALL_S, Link
from .radio import Events, Gap, RadioDown, Samples, Tuned

_SYNC_WORD = 0x2BF7B95A
_DATA_FRAME = 0
_SAMPLE_BYTES = 8
_FIELDS = {
    "sync_word": ("<u4", 0),
    "frame_type": ("<u4", 4),
    "channels": ("<u4", 28),
    "freq": ("<u8", 40),
    "rate": ("<u8", 56),
    "length": ("<u4", 64),
    "end_ms": ("<u8", 72),
    "index": ("<u4", 84),
    "bit_depth": ("<u4", 100),
    "delay_sync": ("<u4", 236),
    "iq_sync": ("<u4", 240),
    "noise_source": ("<u4", 248),
}
_HEADER = np.dtype(
    {
        "names": list(_FIELDS),
        "formats": [kind for kind, _ in _FIELDS.values()],
        "offsets": [offset for _, offset in _FIELDS.values()],
        "itemsize": 1024,
    }
)
_COMMAND_BYTES = 128
# The DAQ's double buffer holds what it heard when its last client left, however long ago.
_STALE_FRAMES = 2
# The longest frame that leaves time to reconnect within 10 s of a stall.
_MAX_PATIENCE_S = 9.0
# Commands wait for a calibration to end.
_COMMAND_PATIENCE_S = 60.0

Header = dict[str, int]


class Heimdall(Kraken):
    scheme = "kraken"
    port = 5000
    # As shipped, a frame takes most of its 0.44 s to cross a gigabit link.
    latency_s = 0.4
    closing_s = _MAX_PATIENCE_S

    def stream(self, stopping: Event) -> Events:
        """The server dies of SIGPIPE if a client leaves before the frame that it asked for."""
        with Link.connect(
            self._address,
            Event(),
            absent="start the DAQ with out_data_iface_type = eth in daq_chain_config.ini "
            "(as shipped it is shmem, which opens no port)",
            stalled="the DAQ serves one client at a time, so stop krakensdr_doa, or restart it",
        ) as link:
            link.patience_s = _MAX_PATIENCE_S
            try:
                header, _ = self._fetch(link, b"streaming")
                self._tune(header, stopping)
                yield Tuned(self._gain_db)
                for _ in range(_STALE_FRAMES - 1):
                    self._fetch(link)
                yield from self._frames(link, stopping)
            finally:
                with suppress(RadioDown):
                    link.send(b"q")

    def _frames(self, link: Link, stopping: Event) -> Events:
        previous: Header | None = None
        paused = False
        while not stopping.is_set():
            header, payload = self._fetch(link)
            if not _is_from_antennas(header):
                paused = True
                yield CALIBRATING
            elif not self._is_tuned(header["freq"]):
                paused = True
                yield self._mistuned()
            else:
                self._check_rate(header["rate"])
                link.patience_s = min(STALL_S + _seconds(header), _MAX_PATIENCE_S)
                if previous and (missing := _missing_seconds(previous, header, paused)) is not None:
                    yield Gap(missing, planned=paused)
                antennas = self._antennas(header["channels"])
                yield Samples(payload[:antennas], "cf32", header["rate"])
                previous, paused = header, False

    def _fetch(
        self, link: Link, request: bytes = b"IQDownload"
    ) -> tuple[Header, NDArray[np.uint8]]:
        link.send(request)
        values = link.read(_HEADER.itemsize).view(_HEADER)[0].item()
        header = dict(zip(_FIELDS, values, strict=True))
        if header["sync_word"] != _SYNC_WORD or (header["length"] and header["bit_depth"] != 32):
            raise self._foreign()
        channels, length = header["channels"], header["length"]
        self._check_size(channels, length, _SAMPLE_BYTES)
        payload = link.read(channels * length * _SAMPLE_BYTES)
        return header, payload.reshape(channels, length, _SAMPLE_BYTES)

    def _tune(self, header: Header, stopping: Event) -> None:
        gains = [] if self._gain_db is None else [round(10 * self._gain_db)] * header["channels"]
        commands = [struct.pack(f"<4s{len(gains)}I", b"GAIN" if gains else b"AGC ", *gains)]
        # Retuning costs a calibration, even to the same frequency.
        if not self._is_tuned(header["freq"]):
            commands.append(struct.pack("<4sQ", b"FREQ", round(self.tuning.freq)))
        advice = "the DAQ's control port does not answer, so stop krakensdr_doa, or restart the DAQ"
        address = self._address.next_port()
        with Link.connect(address, stopping, absent=advice, stalled=advice) as control:
            control.patience_s = _COMMAND_PATIENCE_S
            for command in commands:
                control.send(command.ljust(_COMMAND_BYTES, b"\0"))
                # Hanging up on an unread reply ends the DAQ's control thread for good.
                if control.read(_COMMAND_BYTES)[:4].tobytes() != b"FNSD":
                    raise RadioDown(f"{address} is not the DAQ's control port: check the port")
            control.send(b"EXIT".ljust(_COMMAND_BYTES, b"\0"))


def _is_from_antennas(header: Header) -> bool:
    return bool(
        header["frame_type"] == _DATA_FRAME
        and header["length"]
        and header["delay_sync"]
        and header["iq_sync"]
        and not header["noise_source"]
    )


def _seconds(header: Header) -> float:
    return header["length"] / header["rate"]


def _missing_seconds(previous: Header, header: Header, paused: bool) -> float | None:
    """The time between two data frames, or None if one follows the other."""
    skipped = (header["index"] - previous["index"] - 1) % 2**32
    if not skipped and not paused:
        return None
    # Counting frames is exact, but holds only if all were data frames; the stamps are coarse.
    counted = skipped * _seconds(header)
    stamped = (header["end_ms"] - previous["end_ms"]) / 1000 - _seconds(header)
    agree = abs(counted - stamped) < _seconds(header) / 4
    return counted if agree and not paused else max(stamped, 0.0)
