# SPDX-License-Identifier: GPL-3.0-or-later
"""Times a strong burst by its middle, as a weak one is.

A receiver measures when a burst's middle came, and counts back to its start at the sender's bit
rate. It finds that rate only in a strong burst, and assumes the nominal one otherwise. For a sender
that is 50 ppm off, a near station and a far one so differ by 170 m, always the same way.
"""

import numpy as np

from ..sparse.layout import LEAD_SAMPLES, SAMPLES_PER_BIT
from ..sparseais_python import Burst, modulate

#: Below this Eb/N0, the rate does less harm than the rounding of a code.
STRONG_DB = 25.0
# The carrier's phase is taken as straight for this many samples.
_STEADY = 64
_STRAIGHT = np.linalg.qr(np.vander(np.arange(_STEADY), 2))[0].astype(np.float32)
# More than this is not the bit rate's doing.
_MOST_S = 3e-6


def centring_s(burst: Burst) -> float:
    """What to add to its arrival. The burst is decoded, and has its samples."""
    symbols, first = burst.symbols, LEAD_SAMPLES
    count = len(symbols) * SAMPLES_PER_BIT // _STEADY * _STEADY
    heard = burst.samples[first : first + count]
    if heard.shape != (count,) or not count:
        return 0.0
    ideal = modulate(symbols, burst.h, burst.bt)[first - 1 : first + count + 1]
    turning = np.arcsin((ideal[2:] * ideal[:-2].conj()).imag).reshape(-1, _STEADY) / 2
    turning -= turning @ _STRAIGHT @ _STRAIGHT.T
    left = (heard * ideal[1:-1].conj()).reshape(-1, _STEADY)
    gains = left.sum(axis=1)
    # A signal that comes late lags in phase by its frequency times the delay.
    lag = -np.vdot(gains, (left * turning).sum(axis=1)).imag
    weight = np.abs(gains) ** 2 @ (turning**2).mean(axis=1)
    late_s = float(lag / (weight + 1e-30)) / burst.sample_rate
    return late_s if abs(late_s) < _MOST_S else 0.0
