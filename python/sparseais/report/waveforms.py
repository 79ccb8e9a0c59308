# SPDX-License-Identifier: GPL-3.0-or-later
"""A stored burst beside its rebuild from the dictionary alone."""

from typing import Any

import numpy as np

from ..archive import Archive
from ..sparse import decode, encode
from ..sparse.layout import LEAD_SAMPLES


def compare(archive: Archive, number: int) -> dict[str, Any] | None:
    """None if the record has no waveform. Samples are in hundredths of the burst's RMS."""
    record = archive.record(number)
    try:
        burst = archive.rebuild(record)
    except ValueError:
        return None
    kept = burst.samples
    if not kept.any():
        return None
    code = encode(burst, "dictionary")
    rebuilt = decode(code).samples[: len(kept)]
    power = np.mean(abs(kept.astype(complex)) ** 2)
    error = np.mean(abs(kept[: len(rebuilt)].astype(complex) - rebuilt) ** 2) / power

    def drawn(samples: Any, size: int) -> dict[str, Any]:
        scaled = np.rint(samples * (100 / np.sqrt(power)))
        return {
            "i": scaled.real.astype(int).tolist(),
            "q": scaled.imag.astype(int).tolist(),
            "bytes": size,
        }

    return {
        "number": number,
        "mmsi": burst.mmsi,
        "channel": burst.channel,
        "snr_db": burst.snr_db,
        "step_ms": 1e3 / burst.sample_rate,
        "start_ms": -1e3 * LEAD_SAMPLES / burst.sample_rate,
        "kept": drawn(kept, record.size),
        "rebuilt": drawn(rebuilt, len(code.data)),
        "difference_db": 10 * np.log10(max(error, 1e-12)),
    }
