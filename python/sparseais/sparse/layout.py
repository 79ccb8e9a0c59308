# SPDX-License-Identifier: GPL-3.0-or-later
"""How a burst's samples are laid out."""

import numpy as np
from numpy.typing import NDArray

from ..sparseais_python import Burst, _burst_layout

SAMPLES_PER_BIT, LEAD_BITS, TAIL_BITS = _burst_layout
BURST_RATE: float = Burst.sample_rate
BIT_RATE: float = BURST_RATE / SAMPLES_PER_BIT
#: The sample that lies at a burst's time of arrival.
LEAD_SAMPLES: int = LEAD_BITS * SAMPLES_PER_BIT

Samples = NDArray[np.complex64]


def shifted(samples: Samples, hertz: float) -> Samples:
    """Moved up in frequency."""
    turns = np.arange(len(samples)) * (hertz / BURST_RATE)
    # Sines in single precision are several times quicker, and exact enough within one turn.
    angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    return np.asarray(samples * (np.cos(angles) + 1j * np.sin(angles)), np.complex64)
