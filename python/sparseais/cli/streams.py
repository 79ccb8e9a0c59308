# SPDX-License-Identifier: GPL-3.0-or-later
"""Standard streams that may be closed, full or hung up."""

import os
import sys
from typing import IO, Any

import click


def fill_closed_streams() -> None:
    """The next file to be opened would take a closed stream's place, and get its data."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        name, mode = (("stdin", "r"), ("stdout", "w"), ("stderr", "w"))[descriptor]
        setattr(sys, name, os.fdopen(descriptor, mode, errors="replace"))
    os.close(descriptor)


def discard(stream: IO[Any]) -> None:
    """Drops what a failed stream holds and gets, so that it does not fail again at exit."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def show(text: str) -> None:
    """Writes to standard error. The messages matter more, so a failure here ends nothing."""
    try:
        click.echo(text, nl=False, err=True)
    except OSError:
        discard(sys.stderr)


def say(line: str) -> None:
    """A line on standard error, over the progress bar if there is one."""
    show(("\r\x1b[K" if sys.stderr.isatty() else "") + line + "\n")
