# SPDX-License-Identifier: GPL-3.0-or-later
"""A scene on disk: a SigMF recording, its truth, and its station."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import protect, replacing
from ..sparseais_python import NmeaWriter, Scene, Transmission
from ..station import Station

#: Samples, antennas by time, and the transmissions that start in them.
Piece = tuple[NDArray[np.complex64], list[Transmission]]

#: SigMF's name, and NumPy's for one part of a sample.
FORMATS = {
    "cu8": ("cu8", "u1"),
    "cs8": ("ci8", "i1"),
    "cs16": ("ci16_le", "<i2"),
    "cf32": ("cf32_le", "<f4"),
}
SUFFIXES = (".sigmf-meta", ".sigmf-data", ".truth.nmea", ".truth.jsonl", ".station.toml")
TRUTH_FIELDS = (
    *("channel", "mmsi", "toa_s", "ebn0_db", "freq_offset_hz", "h", "bt", "clock_ppm", "collided"),
    *("bearing_deg", "claimed_bearing_deg", "range_m", "liar", "slot", "introduction"),
    *("echo", "echo_delay_us", "echo_phase_deg"),
)
RECORDER = "sparseais simulate"
FRAME_SLOTS = 2250
SLOT_S = 60 / FRAME_SLOTS


def scene_paths(path: str | os.PathLike[str]) -> list[Path]:
    """The scene's files, in the order of SUFFIXES."""
    stem = re.sub(r"\.sigmf(-meta|-data)?$", "", os.fspath(path))
    if not os.path.basename(stem):
        raise InputError(f"{path}: give a name for the files, such as harbour")
    return [Path(stem + suffix) for suffix in SUFFIXES]


def write_scene(
    path: str | os.PathLike[str],
    scene: Scene,
    pieces: Iterable[Piece],
    format: str,
    name: str | None = None,
) -> Path:
    """Returns the path of the SigMF metadata. `name` is the station's."""
    if format not in FORMATS:
        raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    meta, data, nmea, truth, station = scene_paths(path)
    protect(meta, RECORDER.encode(), "a simulation", data, nmea, truth, station)
    _check_room(data, scene, format)
    site = station_of(scene, name)
    writer = NmeaWriter()
    with (
        replacing(meta, "w") as meta_file,
        replacing(nmea, "w") as nmea_file,
        replacing(truth, "w") as truth_file,
        replacing(data, "wb") as data_file,
    ):
        meta_file.write(json.dumps(_metadata(scene, format), indent=2) + "\n")
        for samples, sent in pieces:
            data_file.write(quantise(samples, format).data)
            for burst in sent:
                sentences = writer.sentences(burst.payload, burst.channel)
                record = {name: getattr(burst, name) for name in TRUTH_FIELDS}
                nmea_file.write("\n".join(sentences) + "\n")
                truth_file.write(json.dumps({"nmea": sentences, **record}) + "\n")
        # A full disk must show before the first file is replaced.
        for file in (meta_file, nmea_file, truth_file, data_file):
            file.flush()
        site.save(station)
    return meta


def quantise(samples: NDArray[np.complex64], format: str) -> NDArray[np.generic]:
    """Interleaves the antennas. Integers clip at ±1, as a converter does."""
    parts = np.ascontiguousarray(samples.T).view(np.float32)
    kind = np.dtype(FORMATS[format][1])
    if kind.kind == "f":
        return parts.astype(kind, copy=False)
    limits = np.iinfo(kind)
    zero = limits.max / 2 if kind.kind == "u" else 0
    scaled = parts * np.float32(limits.max - zero)
    scaled += np.float32(zero)
    np.clip(np.rint(scaled, out=scaled), limits.min, limits.max, out=scaled)
    return scaled.astype(kind)


def station_of(scene: Scene, name: str | None = None) -> Station:
    positions = tuple(map(tuple, scene.antennas)) if len(scene.antennas) > 1 else ()
    return Station(scene.latitude, scene.longitude, name, positions, _facing(scene))


def _facing(scene: Scene) -> float | None:
    """For a line of antennas with all the ships on one side, the bearing of that side."""
    offsets = np.array(scene.antennas) - np.mean(scene.antennas, axis=0)
    if np.linalg.matrix_rank(offsets, tol=1e-4) != 1:
        return None
    east, north = offsets[np.argmax(np.hypot(*offsets.T))]
    low, high = scene.sector_deg
    along = np.degrees(np.arctan2(east, north))
    for facing in (along + 90, along - 90):
        if (low - facing + 90 + 1e-6) % 360 + high - low <= 180 + 2e-6:
            return round(float(facing), 6) % 360
    return None


def _metadata(scene: Scene, format: str) -> dict[str, object]:
    """Too little to depend on the sigmf package for. The tests validate it with that."""
    return {
        "global": {
            "core:version": "1.2.0",
            "core:datatype": FORMATS[format][0],
            "core:sample_rate": scene.sample_rate,
            "core:num_channels": len(scene.antennas),
            "core:recorder": RECORDER,
            "core:description": f"Simulated AIS, seed {scene.seed}",
        },
        "captures": [{"core:sample_start": 0, "core:frequency": scene.center_freq}],
        "annotations": [],
    }


def known_seconds(scene: Scene) -> float:
    """How long the scene lasts at least."""
    if scene.seconds:
        return float(scene.seconds)
    slots = [message[2] for message in scene.messages if len(message) == 3] or [0]
    last_s = max((burst.toa_s for burst in scene.script), default=0.0)
    return float(max(last_s, (max(slots) - min(slots)) * SLOT_S))


def _check_room(data: Path, scene: Scene, format: str) -> None:
    parts = 2 * known_seconds(scene) * scene.sample_rate * len(scene.antennas)
    needed = parts * np.dtype(FORMATS[format][1]).itemsize
    free = shutil.disk_usage(data.parent).free
    if needed > free:
        raise InputError(
            f"the scene needs {needed / 1e9:.1f} GB and {free / 1e9:.1f} GB are free: "
            "give fewer seconds"
        )
