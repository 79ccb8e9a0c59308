# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF recordings, collections and archives.

Not through the sigmf package: it fails on a recording that is cut off and on metadata saved on
Windows, and sees only the last recording of an archive.
"""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from ..errors import InputError
from .recording import Hints, Recording
from .sigmf_metadata import Extent, field, read_metadata

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
MAX_METADATA_BYTES = 256 << 20


class Folder(Protocol):
    def find(self, name: Path) -> Extent | None: ...

    def title(self, name: Path) -> str: ...


class _Disk:
    def find(self, name: Path) -> Extent | None:
        return Extent(str(name), 0, name.stat().st_size) if name.is_file() else None

    def title(self, name: Path) -> str:
        return str(name)


@dataclass
class _Archive:
    path: str
    members: dict[Path, Extent]

    def find(self, name: Path) -> Extent | None:
        return self.members.get(name)

    def title(self, name: Path) -> str:
        return f"{self.path}:{name}"


def open_sigmf(path: Path, hints: Hints) -> Recording:
    """`path` is a .sigmf-meta or a .sigmf-collection."""
    opener = _open_collection if path.suffix.lower() == COLLECTION else _open_pair
    return opener(_Disk(), path, hints)


def open_sigmf_archive(path: str, hints: Hints) -> list[Recording]:
    archive = _Archive(path, _tar_members(path))
    # macOS adds a "._" file of its own for each member.
    names = [name for name in sorted(archive.members) if not name.name.startswith("._")]
    collections = [name for name in names if name.suffix == COLLECTION]
    recordings = [_open_collection(archive, name, hints) for name in collections] or [
        _open_pair(archive, name, hints) for name in names if name.suffix == META
    ]
    if not recordings:
        raise InputError(f"{path}: the archive holds no {META} file")
    return recordings if len(recordings) > 1 else [replace(recordings[0], name=path)]


def _tar_members(path: str) -> dict[Path, Extent]:
    import tarfile

    members = {}
    length = os.path.getsize(path)
    try:
        with tarfile.open(path, "r:") as tar:
            for member in tar:
                if member.issparse():
                    raise InputError(f"{path}: {member.name} is stored sparse; unpack it first")
                if member.isfile():
                    size = min(member.size, length - member.offset_data)
                    members[Path(member.name)] = Extent(path, member.offset_data, size)
    except tarfile.TarError:
        # An archive that is cut off gives what it holds.
        if not members:
            raise InputError(f"{path} is not a SigMF archive (an uncompressed tar)") from None
    return members


def _load(folder: Folder, name: Path) -> Any:
    extent = folder.find(name)
    if not extent:
        raise InputError(f"{folder.title(name)}: no such file")
    if extent.size > MAX_METADATA_BYTES:
        raise InputError(f"{folder.title(name)}: metadata over {MAX_METADATA_BYTES >> 20} MB")
    with open(extent.path, "rb") as file:
        file.seek(extent.first_byte)
        try:
            return json.loads(file.read(extent.size))
        except UnicodeDecodeError:
            raise InputError(f"{folder.title(name)}: not UTF-8 text; save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{folder.title(name)}: not valid JSON: {error}") from None


def _open_pair(folder: Folder, name: Path, hints: Hints) -> Recording:
    metadata = _load(folder, name)
    try:
        foreign = field(field(metadata, "global", dict) or {}, "core:dataset", str)
        suffix = DATA.upper() if name.suffix.isupper() else DATA
        data_name = name.parent / Path(foreign).name if foreign else name.with_suffix(suffix)
        if not (data := folder.find(data_name)):
            raise InputError(f"its samples, {data_name.name}, are not beside it")
        return read_metadata(folder.title(name), metadata, data, hints)
    except ValueError as error:
        raise InputError(f"{folder.title(name)}: {error}") from None


def _open_collection(folder: Folder, name: Path, hints: Hints) -> Recording:
    title = folder.title(name)
    metadata = _load(folder, name)
    try:
        # Before version 1.2, a stream was a [name, hash] pair.
        streams = metadata["collection"]["core:streams"]
        stems = [Path(entry["name"] if isinstance(entry, dict) else entry[0]) for entry in streams]
    except (LookupError, TypeError):
        stems = []
    if not stems:
        raise InputError(f"{title}: core:streams lists no recordings")
    parts = []
    for stem in stems:
        meta = stem.name.removesuffix(META) + META
        # In an archive, each recording may have a folder of its own.
        places = [name.parent / meta, name.parent / stem.name / meta]
        parts.append(_open_pair(folder, next(filter(folder.find, places), places[0]), hints))
    if len({(part.sample_rate, part.center_freq, part.audio) for part in parts}) > 1:
        raise InputError(
            f"{title}: its recordings differ in rate or frequency, so they are not one array; "
            f"pass their {META} files instead"
        )
    datasets = tuple(dataset for part in parts for dataset in part.datasets)
    return replace(parts[0], name=title, datasets=datasets)
