# SPDX-License-Identifier: GPL-3.0-or-later
"""Hears what no station heard alone, by adding their waveforms."""

import heapq
import math
from operator import attrgetter

from .. import sparse
from ..sparseais_python import Burst, BurstCombiner, Code
from .hearing import Hearing, Transmission

# Rebuilding a waveform costs more than the kernel gains from further ones.
_MOST_REBUILT = 16


class WaveformCombiner:
    """A hub's Combiner."""

    def __init__(self) -> None:
        self._kernel = BurstCombiner()

    def learn(self, transmission: Transmission) -> None:
        clearest = transmission.clearest
        if transmission.freq_offset_hz is not None and (burst := _rebuilt(clearest)):
            burst.toa_s = transmission.time_s
            burst.freq_offset_hz = transmission.freq_offset_hz
            self._kernel.learn(burst)

    def combine(self, transmission: Transmission) -> Code | None:
        best = heapq.nsmallest(_MOST_REBUILT, transmission.hearings, key=attrgetter("toa_sigma_s"))
        copies = [(hearing, burst) for hearing in best if (burst := _rebuilt(hearing))]
        tuned = [burst.freq_offset_hz for _, burst in copies if math.isfinite(burst.freq_offset_hz)]
        # Until a station's tuner is known, its own measure of the carrier is taken to be right.
        for _, burst in copies:
            if math.isnan(burst.freq_offset_hz):
                burst.freq_offset_hz = tuned[0] if tuned else 0.0
        if not (found := self._kernel.combine([burst for _, burst in copies])):
            return None
        burst, parts = found
        transmission.hearings = [copies[part][0] for part in parts]
        transmission.freq_offset_hz = burst.freq_offset_hz if tuned else None
        first = transmission.hearings[0]
        burst.toa_s += (first.toa_s or 0.0) - first.time_s
        return sparse.encode(burst)


def _rebuilt(hearing: Hearing) -> Burst | None:
    """With its waveform, on the hub's clock and scale of carriers."""
    if hearing.code is None or hearing.toa_s is None:
        return None
    try:
        burst: Burst = hearing.code.burst()
    except ValueError:
        return None
    burst.toa_s = hearing.time_s
    burst.freq_offset_hz -= hearing.tuner_hz
    return burst
