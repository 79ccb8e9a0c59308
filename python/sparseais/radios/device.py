# SPDX-License-Identifier: GPL-3.0-or-later
"""A SoapySDR or UHD device, read through a process of its own.

Their drivers block signals while they open a device, write to stderr, and may hang or crash when
it is unplugged. A process can always be ended and started again, and its stderr tells a busy
device from a forbidden one.
"""

import json
import math
import signal
import socket
import struct
import subprocess
import sys
from collections import deque
from dataclasses import asdict
from functools import partial
from threading import Event, Thread
from typing import NamedTuple

from ..errors import InputError
from . import rtl_chip
from .link import STALL_S, Link
from .radio import Events, Gap, Radio, RadioDown, Samples, Shape, Tuning

#: frame_sink::header in lib/blocks/radio_blocks.h.
FRAME = struct.Struct("=ddIII4x")
#: The process's exit status when no retry can help. Its last line says why.
REFUSED = 3
# Wide enough that the tuner's filter, not the chip's weak decimator, rejects strong neighbours.
RTLSDR_RATE = 1_536_000
_EXIT_S = 0.3

_NO_DEVICE = "no device was found: plug it in, and check its cable and the serial or address given"
_BUSY = (
    "the device is busy: close the program that has it (rtl_tcp, gqrx, AIS-catcher), "
    "or unload the TV driver with `sudo rmmod dvb_usb_rtl28xxu`"
)
_FORBIDDEN = (
    "no permission to open the device: install its udev rules, join the group plugdev, "
    "and plug it in again"
)
# What librtlsdr, SoapyRTLSDR and UHD print. The first match counts.
_DIAGNOSES = {
    "usb_open error -3": _FORBIDDEN,
    "insufficient permissions": _FORBIDDEN,
    "usb_claim_interface error": _BUSY,
    "Unable to open RTL-SDR device": _BUSY,
    "uhd_images_downloader": "the USRP's images are missing: run `sudo uhd_images_downloader`",
    "No RTL-SDR devices found": _NO_DEVICE,
    "rtlsdr_get_index_by_serial": _NO_DEVICE,
    "No devices found": _NO_DEVICE,
}


class Request(NamedTuple):
    """What the process is to open."""

    #: "soapy" or "usrp", the module that opens it.
    library: str
    args: dict[str, str]
    tuning: Tuning

    def to_json(self) -> str:
        return json.dumps([self.library, self.args, asdict(self.tuning)], default=float)

    @classmethod
    def from_json(cls, text: str) -> "Request":
        library, args, tuning = json.loads(text)
        return cls(library, args, Tuning(**tuning))


class Device(Radio):
    def __init__(self, name: str, library: str, args: dict[str, str], tuning: Tuning) -> None:
        self.name = name
        self.tuning = tuning
        self._request = Request(library, args, tuning)
        # A USRP may first have to load its FPGA image.
        self._opening_s = 180.0 if library == "usrp" else 20.0
        if library == "usrp":
            tuning.refuse_extras("a USRP")
        elif args["driver"] == "rtlsdr":
            rtl_chip.gain_tenths(tuning)
            self.shape = Shape(rtl_chip.dongle_rate(tuning, RTLSDR_RATE), 1)

    def stream(self, stopping: Event) -> Events:
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-Pm", f"{__package__}.device_process", self._request.to_json()],
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                # Out of reach of Ctrl-C: it ends when its socket closes.
                start_new_session=True,
            )
        assert process.stdout
        said: deque[str] = deque(maxlen=50)
        # gr-soapy prints "sO" for each overflow, and never ends the line.
        lines = iter(partial(process.stdout.readline, 1000), "")
        listener = Thread(target=said.extend, args=[lines], daemon=True)
        listener.start()
        try:
            try:
                with Link(ours, stopping, "check the device's cable and power") as link:
                    yield from self._frames(link)
            finally:
                _end(process)
                listener.join(_EXIT_S)
        except RadioDown as error:
            raise _diagnose(process.returncode, list(said)) or error from None
        finally:
            if not listener.is_alive():
                process.stdout.close()

    def _frames(self, link: Link) -> Events:
        link.patience_s = self._opening_s
        while True:
            rate, gap_s, antennas, count, width = FRAME.unpack(link.read(FRAME.size).data)
            link.patience_s = STALL_S
            if gap_s:
                yield Gap(None if math.isnan(gap_s) else gap_s)
            raw = link.read(antennas * count * width).reshape(antennas, count, width)
            if width == 2:
                # SoapyRTLSDR took 128 from each byte, which leaves zero half a step off.
                raw ^= 0x80
            yield Samples(raw, "cu8" if width == 2 else "cf32", rate)


def _end(process: "subprocess.Popen[str]") -> None:
    try:
        process.wait(_EXIT_S)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _diagnose(status: int, lines: list[str]) -> Exception | None:
    # SIGKILL and SIGALRM are how a stalled process is ended.
    if status in (0, -signal.SIGKILL, -signal.SIGALRM):
        return None
    last = lines[-1].strip() if lines else "no message"
    if status < 0:
        return RadioDown(f"the driver crashed ({last}): if this repeats, check the device's power")
    if status == REFUSED:
        return InputError(last)
    known = (advice for sign, advice in _DIAGNOSES.items() if sign in "".join(lines))
    return RadioDown(
        next(known, f"cannot open the device ({last}): check that it is plugged in and not in use")
    )
