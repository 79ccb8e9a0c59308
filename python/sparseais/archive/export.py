# SPDX-License-Identifier: GPL-3.0-or-later
"""An archive's waveforms as a SigMF recording."""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..sparse.layout import BURST_RATE, CHANNEL_HZ, LEAD_SAMPLES, shifted
from ..sparseais_python import Burst
from .layout import PathLike
from .reader import Archive, Record
from .selection import EVERYTHING, Selection

_HALF_BAND_HZ = 7200
_GLOBAL = {
    "core:datatype": "cf32_le",
    "core:sample_rate": BURST_RATE,
    "core:version": "1.0.0",
    "core:recorder": "gr-sparseais",
    "core:description": "AIS bursts rebuilt from an archive, one capture each",
    "core:extensions": [{"name": "sparseais", "version": "1.0.0", "optional": True}],
}


def export(
    archive: Archive, path: PathLike, selection: Selection = EVERYTHING, overwrite: bool = False
) -> int:
    """Writes the bursts one after another, and gives their number."""
    stem = str(path).removesuffix(".sigmf-meta").removesuffix(".sigmf-data")
    targets = Path(f"{stem}.sigmf-data"), Path(f"{stem}.sigmf-meta")
    if stem.endswith(".sigmf"):
        raise InputError(f"the export is a pair of files: name it {stem}-meta")
    if stem in ("", "-"):
        raise InputError("the export is a pair of files: give it a name, such as out.sigmf-meta")
    for target in filter(Path.exists, targets):
        if not overwrite or target.samefile(archive.path):
            raise InputError(f"{target} exists: choose another name, or pass --force")
    count = start = 0
    with (
        _replacing(targets[1], "w") as meta,
        _replacing(targets[0], "wb") as data,
        tempfile.TemporaryFile("w+", dir=targets[1].parent) as annotations,
    ):
        meta.write(f'{{"global": {json.dumps(_GLOBAL)},\n"captures": [')
        for record, burst in archive.waveforms(selection):
            samples = shifted(burst.samples, _offset_hz(burst))
            # A burst from discriminator audio has no waveform.
            if not len(samples):
                continue
            data.write(samples.astype("<c8", copy=False))
            separator = ",\n" if count else "\n"
            meta.write(separator + json.dumps(_capture(burst, start)))
            annotations.write(
                separator + json.dumps(_annotation(record, burst, start, len(samples)))
            )
            start += len(samples)
            count += 1
        if not count:
            raise InputError(f"no waveform in {archive.path} matches, so nothing was written")
        meta.write('\n],\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, meta)
        meta.write("\n]}\n")
        meta.flush()
    return count


@contextmanager
def _replacing(target: Path, mode: str) -> Iterator[IO[Any]]:
    """The file gets its name only once it is whole."""
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {target.parent}")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export") as folder:
        partial = Path(folder, target.name)
        with partial.open(mode) as file:
            yield file
        partial.replace(target)


def _offset_hz(burst: Burst) -> float:
    return 0.0 if math.isnan(burst.freq_offset_hz) else float(burst.freq_offset_hz)


def _capture(burst: Burst, start: int) -> dict[str, Any]:
    capture = {"core:sample_start": start, "core:frequency": CHANNEL_HZ[burst.channel]}
    if burst.unix_time and (text := utc_text(burst.unix_time - LEAD_SAMPLES / BURST_RATE)):
        return capture | {"core:datetime": text}
    return capture


def utc_text(unix_time: float) -> str | None:
    """None beyond the calendar's end, as from a clock that counted milliseconds."""
    try:
        return datetime.fromtimestamp(unix_time, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    except (OverflowError, OSError, ValueError):
        return None


def _annotation(record: Record, burst: Burst, start: int, length: int) -> dict[str, Any]:
    carrier = CHANNEL_HZ[burst.channel] + _offset_hz(burst)
    mmsi = record.mmsi
    own = {
        "id": record.id,
        "run": record.run,
        "channel": burst.channel,
        "toa_s": burst.toa_s,
        "toa_sample": start + LEAD_SAMPLES,
        "freq_offset_hz": _offset_hz(burst),
        "snr_db": None if math.isnan(burst.snr_db) else round(burst.snr_db, 1),
        "noise_power": burst.noise_power,
        "collided": burst.collided,
        "mmsi": mmsi,
        "payload": burst.payload.hex() or None,
        "response": [[entry.real, entry.imag] for entry in burst.response.tolist()] or None,
        **record.notes,
    }
    return {
        "core:sample_start": start,
        "core:sample_count": length,
        "core:freq_lower_edge": carrier - _HALF_BAND_HZ,
        "core:freq_upper_edge": carrier + _HALF_BAND_HZ,
        "core:label": "CRC failed" if mmsi is None else f"{mmsi:09}",
        **{f"sparseais:{key}": value for key, value in own.items() if value is not None},
    }
