# SPDX-License-Identifier: GPL-3.0-or-later
"""What a station has learnt, and where it keeps that from one run to the next."""

import os
import re
from pathlib import Path

import click

from ..errors import InputError
from .parameters import Command, FileName, with_options

_OPTIONS = (
    click.option(
        "--memory/--no-memory",
        default=True,
        help="Remember ships, to decode known ones at lower levels.",
    ),
    click.option(
        "--memory-file",
        type=FileName(),
        help="Keep the ship memory here between runs; /dev/null for nowhere.",
    ),
)


def memory_options(command: Command) -> Command:
    return with_options(command, _OPTIONS)


def check_memory_file(memory: bool, path: str | None) -> None:
    if path and path != os.devnull and not memory:
        raise InputError("--memory-file does not go with --no-memory")
    if path and not os.path.isdir(folder := os.path.dirname(os.path.abspath(path))):
        raise InputError(f"--memory-file: there is no folder {folder}")


def state_file(station: str, source: str, suffix: str) -> Path | None:
    """In a service's own folder, or else the user's. None if there is no such folder."""
    # systemd separates several folders with colons.
    service = os.environ.get("STATE_DIRECTORY", "").partition(":")[0]
    user = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    folder = Path(service or os.path.join(user, "sparseais"))
    if not folder.is_absolute():
        return None
    try:
        # It tells which ships were near, and so where the station is.
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    # Two radios of one station run side by side, and must not share a file.
    words = re.findall(r"\w+", f"{station[:20]} {source[-40:]}")
    return folder / ("-".join(words) + suffix)
