# SPDX-License-Identifier: GPL-3.0-or-later
"""From a survey to the page. Its script, page.js, draws the charts."""

import math
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median_low
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from ..archive import Archive, Selection
from ..archive.selection import EVERYTHING
from ..errors import InputError
from ..files import replacing
from ..station import Station
from .survey import SECTOR_DEG, Place, Ship, Sighting, Survey, bearing_and_range
from .waveforms import compare

MAX_SHIPS = 500
MAX_WAVEFORMS = 100
_FOLDER = Path(__file__).parent
_MARK = b'<meta name="generator" content="sparseais report">'


def write_report(
    archive_path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    selection: Selection = EVERYTHING,
    place: Place | None = None,
    bursts: Sequence[int] = (),
) -> Survey:
    """`place` is the station's latitude and longitude, in place of the archive's own.

    `bursts` are the numbers of records whose waveforms the page must hold.
    """
    if place:
        latitude, longitude = place
        Station(latitude, longitude)  # Checks them.
    _protect_other_file(Path(output))
    with Archive(archive_path) as archive:
        for number in bursts:
            archive.record(number)
        survey = Survey(archive, selection, place)
        ships = sorted(survey.ships.values(), key=lambda s: (not s.suspect, -s.messages))[
            :MAX_SHIPS
        ]
        numbers = [*bursts, *(ship.last_record for ship in ships[:MAX_WAVEFORMS])]
        waveforms = [compare(archive, n) for n in dict.fromkeys(numbers + survey.failed.items())]
        damaged = archive.damaged
    data = _chart_data(survey, ships) | {"waveforms": list(filter(None, waveforms))}
    environment = Environment(
        loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("page.html").render(
        title=Path(archive_path).name,
        survey=survey,
        ships=ships,
        bearing_and_range=bearing_and_range,
        period=_period(survey),
        damaged=damaged,
        data=_rounded(data),
        plotly=get_plotlyjs(),
    )
    with replacing(Path(output), "w", encoding="utf-8", errors="replace") as file:
        file.write(page)
    return survey


def _chart_data(survey: Survey, ships: list[Ship]) -> dict[str, Any]:
    ends = [ship.track.items()[-1] for ship in ships if ship.track.count]
    latitudes, longitudes = zip(*ends or [(0.0, 0.0)], strict=True)
    center = survey.place or (median_low(latitudes), median_low(longitudes))

    def describe(ship: Ship) -> dict[str, Any]:
        track = [bearing_and_range(center, place) for place in ship.track.items()]
        return {
            "mmsi": ship.mmsi,
            "name": ship.name,
            "suspect": ship.suspect,
            "measured_deg": ship.bearing_deg,
            "track": [(bearing, range_m / 1e3) for bearing, range_m in track],
        }

    def point(sighting: Sighting, mismatch: bool) -> dict[str, Any]:
        claimed, range_m = bearing_and_range(center, sighting.place)
        return {
            "mmsi": sighting.mmsi,
            "km": range_m / 1e3,
            "claimed": claimed,
            "measured": sighting.measured_deg,
            "snr": sighting.snr_db,
            "mismatch": mismatch,
        }

    return {
        "station": survey.place is not None,
        "ships": list(map(describe, ships)),
        "points": [point(sighting, False) for sighting in survey.sightings.items()]
        + [point(sighting, True) for sighting in survey.mismatches.items()],
        "reach_km": [range_m / 1e3 for range_m in survey.reach_m],
        "sector_deg": SECTOR_DEG,
    }


def _rounded(value: Any) -> Any:
    """Shortens numbers, and turns those that JSON lacks into null."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and not (value and isinstance(value[0], int)):
        return list(map(_rounded, value))
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value


def _period(survey: Survey) -> str:
    try:
        first, last = (
            f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}"
            for time in (survey.first_time, survey.last_time)
        )
    except (OverflowError, ValueError, OSError):
        return ""
    return f"{first} to {last} UTC"


def _protect_other_file(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(500)
        if start and _MARK not in start:
            raise InputError(f"{path} exists and is not a report; choose another name")
