# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais hub`"""

import json
import os

import click

from ...errors import InputError
from ...flowgraph import Chain, Outputs, Replay, Settings
from ...network import ArchiveFeed, Hub, hub_source
from ...network.hub import FILE_HOLD_S
from ...network.source import transmissions
from ...network.together import WaveformCombiner
from ..parameters import FileName
from ..receiving import receiving_options
from ..streams import say
from ..summary import print_summary


@click.command("hub")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=FileName())
@click.option("--survey", is_flag=True, help="Write a line of JSON per station, not the messages.")
@receiving_options
def command(sources: tuple[str, ...], survey: bool, settings: Settings) -> None:
    """Merge several stations, and locate the ships that they hear.

    SOURCE is a station's archive. Each message comes out once.
    """
    feed, hub = ArchiveFeed(sources), Hub(FILE_HOLD_S, WaveformCombiner())
    copy = settings.archive
    if copy and os.path.exists(copy) and any(os.path.samefile(copy, path) for path in sources):
        raise InputError(f"{copy} cannot be read into itself; give --archive another file")
    if survey:
        for _ in transmissions(hub, feed):
            pass
        hub.flush()
        for station in hub.survey():
            click.echo(json.dumps(station))
        return
    source = Replay("hub", hub_source(hub, feed, samples=bool(copy)))
    chain = Chain(source, Outputs(settings), notify=say)
    chain.run()
    print_summary(chain)
