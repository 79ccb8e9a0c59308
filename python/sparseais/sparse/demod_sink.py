# SPDX-License-Identifier: GPL-3.0-or-later
"""The sparse demod sink block."""

import sys
from typing import Any

from ..checks import require_type
from ..message_block import MessageBlock
from ..sparseais_python import Burst, Code, redemodulate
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
    errors of waveform and time. `report` prints the totals when the flowgraph ends.
    """

    def __init__(self, report: bool = False) -> None:
        super().__init__("sparse_demod_sink")
        self.codes = self.code_bytes = self.messages = 0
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
            lines.append(
                f"BER {quality.ber:.2g}, RMSE {quality.rmse:.3f}, "
                f"time of arrival within {1e9 * quality.toa_rmse_s:.0f} ns"
            )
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
        found = demodulate(rebuilt)
        self.codes += 1
        self.code_bytes += len(code.data)
        self.drain("sent")
        self._scorer.add_heard(rebuilt, found[0])
        for burst in found:
            if not burst.crc_ok or self._repeats.is_new(burst):
                self.messages += burst.crc_ok
                self.message_port_pub(self._bursts, burst.to_pdu())
