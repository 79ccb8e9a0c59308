# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais bearings`"""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import click

from ...archive import Archive, Selection
from ...archive.omissions import omissions
from ...errors import InputError
from ...locate import Fix, relocate
from ...locate.relocating import LONGEST_S
from ...sparseais_python import Burst
from ...station import Station
from ..selecting import selection_options


@click.command("bearings")
@click.argument("path", metavar="ARCHIVE", type=click.Path(dir_okay=False))
@click.option(
    "--station",
    "station_path",
    metavar="FILE",
    help="A station.toml to use in place of the one that the archive was made with.",
)
@selection_options
def command(path: str, station_path: str | None, selection: Selection) -> None:
    """Work an archive's bearings out again, with hindsight, as a line of JSON per burst."""
    given = Station.load(station_path) if station_path else None
    if given and not given.positions:
        raise InputError(f"{station_path} has no [array] positions")
    bursts = located = 0
    from_array = False
    with Archive(path) as archive:
        stations = {run.id: given or _stored(run.station) for run in archive.runs()}
        if not given and not any(stations.values()):
            raise InputError(f"{path} was made without an array's positions: pass --station")
        for line in omissions(archive, selection):
            click.echo(line, err=True)
        # Bursts that were not asked for calibrate too.
        records = archive.records(selection.widened(LONGEST_S))
        for run, group in groupby(records, lambda record: record.run):
            if not (station := stations.get(run, given)):
                continue
            for burst, fix in _located((record.burst for record in group), station, run):
                from_array = True
                if selection.includes(burst):
                    sys.stdout.write(_line(run, burst, fix))
                    bursts += 1
                    located += fix.bearing_deg is not None
        if not from_array and archive.count(selection):
            raise InputError(f"these bursts of {path} did not come from an array of antennas")
    damage = f"; {words}" if (words := archive.damage()) else ""
    click.echo(f"{located:,} of {bursts:,} bursts have a bearing{damage}", err=True)


def _stored(fields: dict[str, Any] | None) -> Station | None:
    if not fields or not fields.get("positions"):
        return None
    return Station(
        fields.get("latitude"),
        fields.get("longitude"),
        positions=fields["positions"],
        facing=fields.get("facing"),
    )


def _located(bursts: Iterable[Burst], station: Station, run: int) -> Iterator[tuple[Burst, Fix]]:
    assert station.latitude is not None and station.longitude is not None
    return relocate(
        (burst for burst in bursts if len(burst.response) > 1),
        station.latitude,
        station.longitude,
        station.positions,
        station.facing,
        lambda text: click.echo(f"run {run}: {text}", err=True),
    )


def _line(run: int, burst: Burst, fix: Fix) -> str:
    record = {
        "run": run,
        "channel": burst.channel,
        "mmsi": burst.mmsi,
        "toa_s": round(burst.toa_s, 9),
    }
    if burst.unix_time:
        record["unix_time"] = burst.unix_time
    for name, value in vars(fix).items():
        record[name] = round(value, 4) if isinstance(value, float) else value
    return json.dumps(record, separators=(",", ":")) + "\n"
