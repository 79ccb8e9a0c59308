# SPDX-License-Identifier: GPL-3.0-or-later
"""A burst beside its rebuild from the dictionary alone."""

from typing import Any

import numpy as np

from ..sparse import decode, encode
from ..sparse.layout import LEAD_SAMPLES
from ..sparseais_python import Burst


def compare(burst: Burst, stored_bytes: int | None = None) -> dict[str, Any] | None:
    """None if the burst has no waveform. Samples are in hundredths of the burst's RMS."""
    if not burst.samples.any():
        return None
    if burst.antennas > 1:
        # As an archive keeps it: the antennas combined.
        burst = decode(encode(burst))
    kept = burst.samples
    code = encode(burst, "dictionary")
    rebuilt = decode(code).samples[: len(kept)]
    power = np.mean(abs(kept.astype(complex)) ** 2)
    error = np.mean(abs(kept[: len(rebuilt)].astype(complex) - rebuilt) ** 2) / power

    def drawn(samples: Any, size: int | None) -> dict[str, Any]:
        scaled = np.rint(samples * (100 / np.sqrt(power)))
        return {
            "i": scaled.real.astype(int).tolist(),
            "q": scaled.imag.astype(int).tolist(),
            "bytes": size,
        }

    return {
        "mmsi": burst.mmsi,
        "channel": burst.channel,
        "snr_db": burst.snr_db,
        "h": burst.h,
        "bt": burst.bt,
        "step_ms": 1e3 / burst.sample_rate,
        "start_ms": -1e3 * LEAD_SAMPLES / burst.sample_rate,
        "kept": drawn(kept, stored_bytes),
        "rebuilt": drawn(rebuilt, len(code.data)),
        "difference_db": float(10 * np.log10(max(error, 1e-12))),
    }
