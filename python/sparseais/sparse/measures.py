# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be measured on a burst's waveform, rebuilt or not."""

import numpy as np

from ..checks import require_type
from ..errors import InputError
from ..sparseais_python import Burst, bit_levels, modulate
from .layout import BIT_RATE, LEAD_SAMPLES, SAMPLES_PER_BIT, Samples, shifted

# Correlating in stretches of this many bits lets the phase wander between them.
_STRETCH_BITS = 56
_PROBE_BITS = 0.04


def arrival_by_correlation(burst: Burst) -> float:
    """Where a decoded burst's waveform best matches its own bits, on the scale of `toa_s`."""
    require_type("burst", burst, Burst)
    if not burst.crc_ok or burst.antennas != 1:
        raise InputError("correlating needs a decoded burst with one waveform")
    symbols, samples = burst.symbols, burst.samples
    frame = _frame(len(symbols), len(samples))
    # The outermost bits blend into the ramps, whose content is not known.
    frame = slice(frame.start + SAMPLES_PER_BIT, frame.stop - SAMPLES_PER_BIT)
    heard = samples[frame].astype(complex)
    if not len(heard) or not np.isfinite(heard).all():
        raise InputError("the burst has no samples to correlate, or they are not finite")
    count = max(1, len(symbols) // _STRETCH_BITS)
    starts = np.arange(count) * len(heard) // count

    def match(delay: float) -> float:
        reference = modulate(symbols, burst.h, burst.bt, delay)[frame]
        return float(abs(np.add.reduceat(heard * reference.conj(), starts)).sum())

    delay = 0.0
    for _ in range(4):
        early, middle, late = (match(delay + k * _PROBE_BITS) for k in (-1, 0, 1))
        bend = max(2 * middle - early - late, 1e-9 * middle, 1e-300)
        step = min(max(_PROBE_BITS * (late - early) / (2 * bend), -0.2), 0.2)
        delay += step
        if abs(step) < _PROBE_BITS:
            break
    return float(burst.toa_s + delay / BIT_RATE)


def squared_error(burst: Burst, sent: Burst) -> float:
    """The waveform's error against the clean transmission, as a share of that one's energy.

    It runs from the first training bit to the closing flag, after the best constant gain.
    """
    delay = min(max((sent.toa_s - burst.toa_s) * BIT_RATE, -1), 1)
    clean = modulate(sent.symbols, sent.h, sent.bt, delay)
    frame = _frame(len(sent.symbols), len(clean))
    clean = shifted(clean, sent.freq_offset_hz - burst.freq_offset_hz)[frame]
    heard = _padded(burst.samples[frame], len(clean)).astype(complex)
    energy = np.vdot(heard, heard).real * len(clean)
    return max(0.0, float(1 - abs(np.vdot(clean, heard)) ** 2 / energy)) if energy else 1.0


def bit_errors(burst: Burst, sent: Burst) -> tuple[int, int]:
    """Wrong line symbols and symbols compared, over the part of the frame that the burst spans.

    Where the CRC failed, the symbols come from a plain discriminator.
    """
    heard = burst.symbols if burst.crc_ok else np.sign(bit_levels(burst))
    count = min(len(heard), len(sent.symbols))
    return int(np.count_nonzero(heard[:count] != sent.symbols[:count])), count


def _frame(symbols: int, length: int) -> slice:
    return slice(LEAD_SAMPLES, min(LEAD_SAMPLES + SAMPLES_PER_BIT * symbols, length))


def _padded(samples: Samples, length: int) -> Samples:
    return np.concatenate([samples, np.zeros(length - len(samples), np.complex64)])
