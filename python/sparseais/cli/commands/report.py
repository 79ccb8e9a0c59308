# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais report`"""

from pathlib import Path

import click

from ...archive import Selection
from ...report import write_report
from ...station import Station
from ..parameters import FileName
from ..streams import say
from ..surveying import show_progress, survey_options, tell_of


@click.command("report")
@click.option(
    "-o",
    "--output",
    type=FileName(path_type=Path),
    help="The page.  [default: the first FILE, ending in .html]",
)
@survey_options
def command(
    files: tuple[Path, ...],
    output: Path | None,
    station: Station | None,
    bursts: tuple[int, ...],
    selection: Selection,
) -> None:
    """Write archives or logs as one web page: the map, the station's figures, and the signals.

    The page needs no network and no other file.
    """
    output = output or files[0].with_suffix(".html")
    survey = write_report(files, output, selection, station, bursts, show_progress)
    say(f"{output}: {tell_of(survey)}")
