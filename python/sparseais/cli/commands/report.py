# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais report`"""

from pathlib import Path

import click

from ...archive import Selection
from ...errors import InputError
from ...report import write_report
from ...station import Station
from ..parameters import FileName
from ..selecting import selection_options
from ..streams import say

_FILE = FileName(path_type=Path)


@click.command("report")
@click.argument("archive", type=_FILE)
@click.option("-o", "--output", type=_FILE, help="The page.  [default: ARCHIVE, ending in .html]")
@click.option("--station", type=_FILE, help="A station.toml, for a position the archive lacks.")
@click.option(
    "--burst",
    "bursts",
    type=click.IntRange(1, 2**62),
    metavar="NUMBER",
    multiple=True,
    help="Show this record's waveform first; may be repeated.",
)
@selection_options
def command(
    archive: Path,
    output: Path | None,
    station: Path | None,
    bursts: tuple[int, ...],
    selection: Selection,
) -> None:
    """Write an archive as one web page: ships, range, bearings and waveforms.

    The page needs no network and no other file.
    """
    place = None
    if station:
        site = Station.load(station)
        if site.latitude is None or site.longitude is None:
            raise InputError(f"{station} gives no latitude and longitude")
        place = site.latitude, site.longitude
    output = output or archive.with_suffix(".html")
    survey = write_report(archive, output, selection, place, bursts)
    say(f"{output}: {len(survey.ships):,} ships, {survey.bursts:,} bursts")
