# SPDX-License-Identifier: GPL-3.0-or-later
"""Source blocks for live radios."""

import sys
from typing import Any, Literal

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import NDArray

from ..errors import InputError
from ..sparseais_python import Backlog, SampleFormat
from . import rtl_tcp
from .feed import Feed, RadioStatus
from .link import Address
from .names import KRAKENS
from .radio import Shape, Tuning

_WORK_DONE = -1
_WAIT_S = 0.1
_BUFFER_SAMPLES = 1 << 17
_RX_TIME = pmt.intern("rx_time")


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class radio_source(gr.sync_block):
    """A complex stream per antenna from a feed whose shape is known.

    Each stream has an "rx_time" tag, in Unix time, at its start and wherever samples are missing.
    The stream ends only when the feed does.
    """

    def __init__(self, feed: Feed) -> None:
        assert feed.shape
        super().__init__(type(self).__name__, None, [np.complex64] * feed.shape.antennas)
        self._feed = feed
        self._backlog: Any = None
        self._raw: NDArray[np.uint8] = np.empty((0, 0, 0), np.uint8)
        self._format = SampleFormat("cf32")
        # Each call into Python costs as much as thousands of samples do.
        for antenna in range(feed.shape.antennas):
            self.set_min_output_buffer(antenna, _BUFFER_SAMPLES)
        # work() does the waiting. The scheduler would add 250 ms to each that came up empty.
        self.set_blkd_input_timer_value(0)

    def status(self) -> RadioStatus:
        return self._feed.status()

    def start(self) -> bool:
        self._backlog = Backlog(self.to_basic_block())
        self._feed.start()
        return True

    def stop(self) -> bool:
        self._feed.stop()
        self._backlog = None
        return True

    def work(self, _: Any, outputs: list[NDArray[np.complex64]]) -> int:
        if not self._raw.size:
            # Better a counted overflow than a queue of bursts that grows without end.
            self._backlog.wait()
            ended = self._feed.ended()
            taken = self._feed.take(_WAIT_S)
            if taken is None:
                return _WORK_DONE if ended else 0
            samples, unix_time = taken
            self._raw, self._format = samples.raw, SampleFormat(samples.format)
            if unix_time is not None:
                seconds, fraction = divmod(unix_time, 1)
                value = pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(float(fraction)))
                for antenna in range(len(outputs)):
                    self.add_item_tag(antenna, self.nitems_written(0), _RX_TIME, value)
        count = min(len(outputs[0]), self._raw.shape[1])
        for raw, output in zip(self._raw, outputs, strict=True):
            self._format.convert(raw[:count].reshape(-1), output[:count])
        self._raw = self._raw[:, count:]
        return count


class rtl_tcp_source(radio_source):
    """An RTL-SDR behind an rtl_tcp server. `gain` is in dB, or "auto"."""

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = rtl_tcp.PORT,
        sample_rate: float = rtl_tcp.DEFAULT_RATE,
        center_freq: float = 162e6,
        gain: float | Literal["auto"] | None = None,
        ppm: int = 0,
        bias_tee: bool = False,
    ) -> None:
        tuning = Tuning(sample_rate, center_freq, gain, ppm=ppm, bias_tee=bias_tee)
        super().__init__(Feed(rtl_tcp.RtlTcp(Address.checked(host, port), tuning), _to_stderr))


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
