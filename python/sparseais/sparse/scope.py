# SPDX-License-Identifier: GPL-3.0-or-later
"""The block that sets a burst beside its rebuild, for GNU Radio's plots."""

import math
import time
from typing import Any

import numpy as np
import pmt

from ..errors import InputError
from ..message_block import MessageBlock
from ..sparseais_python import Burst
from .coding import DictionaryLike, decode, dictionary_for, encode
from .layout import BIT_RATE


class burst_scope(MessageBlock):
    """Codes and rebuilds one of the bursts on port "bursts" every `period_s`, to be looked at.

    "heard" and "rebuilt" give the two waveforms, scaled so that the first has an RMS of 1.
    "frequency" gives both in kHz, as the real and the imaginary part, and "caption" a line of text.
    An `mmsi` other than 0 shows that ship alone. The setters are safe while the flowgraph runs.
    """

    def __init__(
        self,
        mode: str = "dictionary",
        dictionary: DictionaryLike = None,
        period_s: float = 0.5,
        mmsi: int = 0,
    ) -> None:
        self.set_coding(mode, dictionary)
        self.set_period(period_s)
        self.set_mmsi(mmsi)
        super().__init__("burst_scope")
        self._shown_at = -math.inf
        self.add_input("bursts", self._show)
        names = "heard", "rebuilt", "frequency", "caption"
        self._ports = {name: self.add_output(name) for name in names}

    def set_coding(self, mode: str, dictionary: DictionaryLike = None) -> None:
        self._coding = mode, dictionary_for(mode, dictionary)

    def set_period(self, period_s: float) -> None:
        if not period_s >= 0:
            raise InputError(f"period_s must be 0 or more seconds, not {period_s!r}")
        self._period_s = period_s

    def set_mmsi(self, mmsi: int) -> None:
        self._mmsi = int(mmsi)

    def _show(self, pdu: Any) -> None:
        if time.monotonic() < self._shown_at + self._period_s:
            return
        burst = Burst.from_pdu(pdu)
        if self._mmsi not in (0, burst.mmsi):
            return
        if not burst.samples.any():
            raise InputError("this burst has no waveform; connect an AIS Receiver's port `bursts`")
        self._shown_at = time.monotonic()
        # A code holds the antennas combined.
        heard = (decode(encode(burst)) if burst.antennas > 1 else burst).samples
        code = encode(burst, *self._coding)
        rebuilt = np.zeros_like(heard)
        samples = decode(code).samples[: len(heard)]
        rebuilt[: len(samples)] = samples
        rms = np.sqrt(np.mean(abs(heard.astype(complex)) ** 2))
        heard, rebuilt = heard / rms, rebuilt / rms
        error_db = 10 * math.log10(max(float(np.mean(abs(heard - rebuilt) ** 2)), 1e-12))
        sender = f"MMSI {burst.mmsi:09}" if burst.crc_ok else "Failed the CRC"
        caption = (
            f"{sender}, channel {burst.channel}, Eb/N0 {burst.snr_db:.0f} dB: "
            f"{len(code.data)} bytes, {error_db:.0f} dB of difference"
        )
        frequency = _frequency_khz(heard) + 1j * _frequency_khz(rebuilt)
        for name, trace in (("heard", heard), ("rebuilt", rebuilt), ("frequency", frequency)):
            vector = pmt.init_c32vector(len(trace), trace.tolist())
            self.message_port_pub(self._ports[name], pmt.cons(pmt.make_dict(), vector))
        self.message_port_pub(self._ports["caption"], pmt.intern(caption))


def _frequency_khz(samples: Any) -> Any:
    """Over one bit, since from sample to sample the noise would hide it."""
    step = round(Burst.sample_rate / BIT_RATE)
    turns = np.angle(samples[step:] * samples[:-step].conj()) / (2 * np.pi)
    return np.pad(turns * BIT_RATE / 1e3, step // 2)
