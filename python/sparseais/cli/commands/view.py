# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais view`"""

from pathlib import Path
from queue import SimpleQueue

import click

from ...archive import Selection
from ...flowgraph import on_stop_signals
from ...station import Station
from ...web.server import Listener, serving
from ...web.site import Site
from ...web.survey import Survey
from ..streams import say
from ..surveying import show_progress, survey_options, tell_of


@click.command("view")
@click.option(
    "--web", metavar="[HOST:]PORT", help="Where to serve the page.  [a free port on this machine]"
)
@survey_options
def command(
    files: tuple[Path, ...],
    web: str | None,
    station: Station | None,
    bursts: tuple[int, ...],
    selection: Selection,
) -> None:
    """Serve the map of archives or logs, with a time slider, until Ctrl-C."""
    listener = Listener(web)
    survey = Survey(files, selection, station, bursts, show_progress)
    say(f"{survey.title}: {tell_of(survey)}")
    serve_until_stopped(listener, survey)


def serve_until_stopped(listener: Listener, site: Site) -> None:
    endings: SimpleQueue[None] = SimpleQueue()
    with on_stop_signals(lambda: endings.put(None)), serving(listener, site):
        say(f"The map is at {listener.url}")
        endings.get()
