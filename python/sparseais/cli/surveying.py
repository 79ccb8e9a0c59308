# SPDX-License-Identifier: GPL-3.0-or-later
"""What `report` and `view` share."""

import sys
from pathlib import Path

import click

from ..errors import InputError
from ..station import Station
from ..units import counted
from ..web.survey import Survey
from .parameters import Command, FileName, with_options
from .selecting import selection_options
from .streams import show


def _load_station(_: click.Context, __: click.Parameter, path: Path | None) -> Station | None:
    station = Station.load(path) if path else None
    if station and station.latitude is None:
        raise InputError(f"{path} gives no latitude and longitude")
    return station


_OPTIONS = (
    click.argument(
        "files", metavar="FILE...", nargs=-1, required=True, type=FileName(path_type=Path)
    ),
    click.option(
        "--station",
        type=FileName(path_type=Path),
        callback=_load_station,
        help="A station.toml: its position gives ranges, and its array bearings.",
    ),
    click.option(
        "--burst",
        "bursts",
        type=click.IntRange(1, 2**62),
        metavar="NUMBER",
        multiple=True,
        help="Show this record's waveform first; may be repeated.",
    ),
)


def survey_options(command: Command) -> Command:
    return with_options(selection_options(command), _OPTIONS)


def show_progress(bursts: int) -> None:
    """The line that follows is longer, and overwrites it."""
    if sys.stderr.isatty():
        show(f"{bursts:,} read\r")


def tell_of(survey: Survey) -> str:
    status = survey.status()
    parts = [counted(status["ships"], "ship"), counted(status["messages"], "message")]
    if flagged := {alert.mmsi for alert in survey.model.alerts if alert.kind != "test"}:
        parts.append(f"{len(flagged)} with an alert")
    if status["selection"] and not status["messages"]:
        parts.append(f"since nothing matches {status['selection']}")
    return "\n".join([", ".join(parts), *status["troubles"]])
