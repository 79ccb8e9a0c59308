# SPDX-License-Identifier: GPL-3.0-or-later
"""An archive in the format that a file's name asks for."""

import os
import re
from pathlib import Path

from ..errors import InputError
from ..files import protect
from . import sigmf_export
from .layout import PathLike
from .reader import Archive
from .selection import EVERYTHING, Selection


def export(
    archive: Archive, path: PathLike, selection: Selection = EVERYTHING, overwrite: bool = False
) -> int:
    """Gives the number of bursts written. `overwrite` replaces an export, and nothing else."""
    name = os.fspath(path)
    if os.path.basename(name) in ("", "-"):
        raise InputError("the export needs a name, such as out.sigmf-meta")
    targets = _sigmf_pair(name)
    _check_targets(targets, sigmf_export.MARK.encode(), overwrite)
    return sigmf_export.write(archive, selection, *targets)


def _sigmf_pair(name: str) -> tuple[Path, Path]:
    stem = re.sub(r"\.sigmf-(meta|data)$", "", name)
    # An ending such as .2027 is part of the name, and names no format.
    if stem == name and re.search(r"\.\d*[A-Za-z][\w-]*$", name):
        raise InputError(
            f"cannot export as {Path(name).suffix}: name it .sigmf-meta. "
            "For NMEA or JSON, use `sparseais decode ARCHIVE -o FILE`"
        )
    return Path(f"{stem}.sigmf-meta"), Path(f"{stem}.sigmf-data")


def _check_targets(targets: tuple[Path, ...], mark: bytes, overwrite: bool) -> None:
    protect(targets[0], mark, "an export", *targets[1:])
    if not overwrite and targets[0].is_file() and targets[0].stat().st_size:
        raise InputError(f"{targets[0]} exists: choose another name, or pass --force")
