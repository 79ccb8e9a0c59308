# SPDX-License-Identifier: GPL-3.0-or-later
"""data/format-1.* are an archive of simulated bursts and what it meant when it was written.

It holds every kind of code. Never write it again: if this test fails, users' archives have broken.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from gnuradio.sparseais.archive import Archive
from support.codes import bursts, write_archive

STORED = Path(__file__).parent / "data" / "format-1.sqlite"
MEASURES = ("snr_db", "freq_offset_hz", "noise_power", "h", "bt", "response_variance")


def test_format_1_still_means_the_same():
    wanted = map(json.loads, STORED.with_suffix(".jsonl").read_text().splitlines())
    arrays = np.load(STORED.with_suffix(".npz"))
    with Archive(STORED) as archive:
        assert archive.runs()[0].station["name"] == "Example"
        for (record, burst), known in zip(archive.waveforms(), wanted, strict=True):
            assert (record.mode, list(record.code.labels)) == (known["mode"], known["labels"])
            assert (burst.payload.hex(), burst.collided) == (known["payload"], known["collided"])
            measures = np.array(known["measures"], float)
            found = [getattr(burst, name) for name in MEASURES]
            assert found == pytest.approx(measures, rel=1e-6, abs=0, nan_ok=True)
            for name in ("samples", "response"):
                values = arrays[f"{name}{record.id}"]
                limit = 2e-4 * abs(values).max(initial=0)
                np.testing.assert_allclose(getattr(burst, name), values, rtol=0, atol=limit)


def test_format_1_can_be_appended_to(tmp_path):
    with Archive(write_archive(shutil.copy(STORED, tmp_path), bursts()[:2])) as archive:
        assert [record.run for record, _ in archive.waveforms()] == [1] * 11 + [2] * 2
