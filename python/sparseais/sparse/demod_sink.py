# SPDX-License-Identifier: GPL-3.0-or-later
"""The sparse demod sink block."""

import sys
from typing import Any

from ..checks import require_type
from ..message_block import MessageBlock
from ..sparseais_python import Burst, Code, Dictionary, redemodulate
from .coding import DictionaryLike, load_dictionary
from .encoder import NEEDS_RECEIVER
from .measures import arrival_by_correlation
from .repeats import Repeats
from .scoring import Quality, Scorer


def demodulate(rebuilt: Burst) -> list[Burst]:
    """What the receiver finds in a waveform alone, with times of arrival by correlation."""
    require_type("rebuilt", rebuilt, Burst)
    found: list[Burst] = redemodulate(rebuilt)
    for burst in found:
        if burst.crc_ok:
            burst.delay(arrival_by_correlation(burst) - burst.toa_s)
    return found


class sparse_demod_sink(MessageBlock):
    """Rebuilds and demodulates the codes on port "codes", and publishes on port "bursts".

    With a source's port "sent" connected to its own, `quality` holds the bit error rate and the
    errors of waveform and time. `report` prints the totals when the flowgraph ends. `dictionary` is
    the trained one of an encoder in another process.
    """

    def __init__(self, report: bool = False, dictionary: DictionaryLike = None) -> None:
        # A code finds its dictionary among those that are loaded.
        self._dictionary = dictionary
        if dictionary and not isinstance(dictionary, Dictionary):
            self._dictionary = load_dictionary(dictionary)
        super().__init__("sparse_demod_sink")
        self.codes = self.code_bytes = self.messages = self._bare_codes = 0
        self._report = report
        self._scorer = Scorer()
        self._repeats = Repeats()
        self._has_truth = False
        self._producers_ended = 0
        self.add_input("sent", self._add_sent)
        self.add_input("codes", self._add_code)
        self._bursts = self.add_output("bursts")

    @property
    def quality(self) -> Quality:
        return self._scorer.quality

    def summary(self) -> list[str]:
        size = self.code_bytes / max(1, self.codes)
        lines = [f"{self.messages:,} messages from {self.codes:,} codes of {size:.0f} bytes"]
        if (quality := self.quality).bursts:
            timing = f"time of arrival within {1e9 * quality.toa_rmse_s:.0f} ns"
            lines.append(
                f"BER {quality.ber:.2g}, RMSE {quality.rmse:.3f}, "
                + (timing if quality.right else "no message right")
            )
        elif self._has_truth and self.codes > self._bare_codes:
            lines.append("no BER: no burst came within half a bit of the time that it was sent")
        if self._bare_codes:
            lines.append(f"{self._bare_codes:,} codes held no waveform: {NEEDS_RECEIVER}")
        return lines

    def producer_ended(self) -> bool:
        # The source ends before the last codes come.
        self._producers_ended += 1
        return self._producers_ended > self._has_truth

    def stop(self) -> bool:
        self._producers_ended = 0
        if self._report:
            print(*self.summary(), sep="\n", file=sys.stderr)
        return True

    def _add_sent(self, pdu: Any) -> None:
        self._has_truth = True
        self._scorer.add_sent(Burst.from_pdu(pdu, with_samples=False))

    def _add_code(self, pdu: Any) -> None:
        code = Code.from_pdu(pdu)
        rebuilt = code.burst()
        self.codes += 1
        self.code_bytes += len(code.data)
        self.drain("sent")
        if not rebuilt.samples.size:
            self._bare_codes += 1
            return
        found = demodulate(rebuilt)
        self._scorer.add_heard(rebuilt, found[0])
        for burst in found:
            if not burst.crc_ok or self._repeats.is_new(burst):
                self.messages += burst.crc_ok
                self.message_port_pub(self._bursts, burst.to_pdu())
