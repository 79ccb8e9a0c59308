# SPDX-License-Identifier: GPL-3.0-or-later
"""Source blocks for live radios."""

import sys
from dataclasses import replace
from typing import Literal

from ..errors import InputError
from ..sparseais_python import _radios
from . import rtl_chip, rtl_tcp
from .feed import Feed, RadioStatus
from .link import Address
from .names import KRAKENS
from .radio import Shape, Tuning


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class radio_source(_radios.queue_source):
    """A complex stream per antenna from a feed whose shape is known.

    Each stream has the tags "rx_time", in Unix time, "clock_sigma_s" and "lost_s" at its start,
    wherever samples are missing, and wherever the date is set again. It ends only when the feed
    does. If `packed`, the samples stay as the radio gives them, for a receiver of that `format`.
    """

    def __init__(self, feed: Feed, packed: bool = False) -> None:
        assert feed.shape
        format = feed.radio.format if packed else "cf32"
        super().__init__(feed.queue, feed.shape.antennas, format, feed.start, feed.stop)
        self.format = format
        self._feed = feed

    def status(self) -> RadioStatus:
        return self._feed.status()


class rtl_tcp_source(radio_source):
    """An RTL-SDR behind an rtl_tcp server.

    `gain` is in dB, "auto" for the tuner's AGC, or None to find and follow the best. A `bias_tee`
    of None stays as the server has it.
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = rtl_tcp.PORT,
        sample_rate: float = rtl_tcp.DEFAULT_RATE,
        center_freq: float = 162e6,
        gain: float | Literal["auto"] | None = None,
        ppm: float = 0,
        bias_tee: bool | None = None,
    ) -> None:
        tuning = Tuning(sample_rate, center_freq, gain, ppm=ppm, bias_tee=bias_tee)
        super().__init__(Feed(rtl_tcp.RtlTcp(Address.checked(host, port), tuning), _to_stderr))

    def set_gain(self, gain: float | Literal["auto"] | None) -> None:
        """Safe while the flowgraph runs. It can only change to a number, and not from "auto"."""
        now = self._feed.radio.tuning
        if gain == now.gain:
            return
        if gain is None or gain == "auto" or now.gain == "auto":
            raise InputError("a running source's gain can change only to a number, not from 'auto'")
        rtl_chip.check_gain(replace(now, gain=gain))
        self._feed.fix_gain(gain)


class kraken_source(radio_source):
    """A KrakenSDR's calibrated antennas.

    `protocol` is "kraken" for the Heimdall DAQ or "kraken2" for Kraken Suite V2, and the port is
    by default its usual data port. `sample_rate` must be the one that the DAQ is set to.
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int | None = None,
        protocol: str = "kraken",
        antennas: int = 5,
        sample_rate: float = 2.4e6,
        center_freq: float = 162e6,
        gain: float | Literal["auto"] | None = None,
    ) -> None:
        if not isinstance(protocol, str) or protocol not in KRAKENS:
            raise InputError(f"the protocol must be 'kraken' or 'kraken2', not {protocol!r}")
        if sample_rate is None or antennas is None:
            raise InputError("give the DAQ's sample rate and count of antennas")
        kind = KRAKENS[protocol]
        tuning = Tuning(sample_rate, center_freq, gain, antennas)
        radio = kind(Address.checked(host, kind.port if port is None else port), tuning)
        radio.shape = Shape(sample_rate, antennas)
        super().__init__(Feed(radio, _to_stderr))
