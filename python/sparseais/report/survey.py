# SPDX-License-Identifier: GPL-3.0-or-later
"""One pass over an archive, which keeps what the page shows in bounded memory."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from geographiclib.geodesic import Geodesic

from ..archive import Archive, Record, Selection
from ..locate.claims import read_position
from ..outputs.json_lines import message_fields
from ..sparseais_python import Burst

SECTOR_DEG = 10
#: Ducting carries AIS no further, so such a position is a fault.
MAX_RANGE_M = 2e6
#: Range by direction takes positions to some 300 m, so that most need no geodesic of their own.
REACH_GRID_DEG = 0.005
TRACK_POINTS = 32
CHART_POINTS = 3000
_NAMING_TYPES = (5, 19, 21, 24)

#: Latitude and longitude.
Place = tuple[float, float]
Item = TypeVar("Item")


@lru_cache(1 << 17)
def bearing_and_range(origin: Place, target: Place) -> tuple[float, float]:
    """In degrees and metres."""
    path = Geodesic.WGS84.Inverse(*origin, *target)
    return path["azi1"] % 360, path["s12"]


class Sample(Generic[Item]):
    """Evenly spaced items of a stream, `most` or fewer, and its last."""

    def __init__(self, most: int) -> None:
        self.count = 0
        self._most, self._stride = most, 1
        self._kept: list[Item] = []
        self._last: list[Item] = []

    def add(self, item: Item) -> None:
        self._last = [item]
        if self.count % self._stride == 0:
            self._kept.append(item)
            self._last = []
            if len(self._kept) > self._most:
                self._last = self._kept[-1:] if len(self._kept) % 2 == 0 else []
                self._kept, self._stride = self._kept[::2], 2 * self._stride
        self.count += 1

    def items(self) -> list[Item]:
        return self._kept + self._last


class Sighting(NamedTuple):
    """A burst that says where its sender is."""

    mmsi: int
    place: Place
    snr_db: float
    measured_deg: float | None


@dataclass
class Ship:
    mmsi: int
    name: str = ""
    messages: int = 0
    last_record: int = 0
    snr_db: float = math.nan
    checks: Counter[str] = field(default_factory=Counter)
    track: Sample[Place] = field(default_factory=lambda: Sample(TRACK_POINTS))
    last_sighting: Sighting | None = None
    #: The last measured bearing.
    bearing_deg: float | None = None

    @property
    def suspect(self) -> bool:
        """One stray bearing does not accuse a ship."""
        return self.checks["mismatch"] > self.checks["consistent"]


class Survey:
    """`place` is the station's. By default it is that of the archive's last run that has one."""

    def __init__(self, archive: Archive, selection: Selection, place: Place | None = None) -> None:
        places = {run.id: _place_of(run.station) for run in archive.runs()}
        self.place = place or next(filter(None, reversed(places.values())), None)
        # Ranges mean nothing for a run that was recorded elsewhere.
        self._moved = {run for run, at in places.items() if at and not place and at != self.place}
        self.ships: dict[int, Ship] = {}
        self.bursts = self.code_bytes = 0
        self.failed: Sample[int] = Sample(4)
        self.sightings: Sample[Sighting] = Sample(CHART_POINTS)
        self.mismatches: Sample[Sighting] = Sample(CHART_POINTS)
        self.reach_m = [0.0] * (360 // SECTOR_DEG)
        self.first_time, self.last_time = math.inf, -math.inf
        for record in archive.records(selection):
            try:
                burst = record.burst
            except ValueError:
                archive.damaged += 1
            else:
                self._add(record, burst)

    def _add(self, record: Record, burst: Burst) -> None:
        self.bursts += 1
        self.code_bytes += record.size
        if time := burst.unix_time:
            self.first_time, self.last_time = min(self.first_time, time), max(self.last_time, time)
        if not (payload := burst.payload):
            self.failed.add(record.id)
            return
        mmsi, notes = burst.mmsi, record.notes
        ship = self.ships.get(mmsi) or self.ships.setdefault(mmsi, Ship(mmsi))
        ship.messages += 1
        ship.last_record, ship.snr_db = record.id, burst.snr_db
        check, measured = notes.get("position_check", "unknown"), notes.get("bearing_deg")
        ship.checks[check] += 1
        if payload[0] >> 2 in _NAMING_TYPES:
            fields = message_fields(payload)
            ship.name = fields.get("shipname") or fields.get("name") or ship.name
        if not (position := read_position(payload)):
            return
        place = position.latitude, position.longitude
        ship.track.add(place)
        if not self.place or record.run in self._moved:
            return
        ship.last_sighting = sighting = Sighting(mmsi, place, ship.snr_db, measured)
        ship.bearing_deg = ship.bearing_deg if measured is None else measured
        (self.mismatches if check == "mismatch" else self.sightings).add(sighting)
        if check != "mismatch" and not ship.suspect:
            self._extend_reach(self.place, place)

    def _extend_reach(self, station: Place, ship: Place) -> None:
        north, east = (round(degrees / REACH_GRID_DEG) * REACH_GRID_DEG for degrees in ship)
        bearing, range_m = bearing_and_range(station, (north, east))
        sector = int(bearing // SECTOR_DEG) % len(self.reach_m)
        if self.reach_m[sector] < range_m < MAX_RANGE_M:
            self.reach_m[sector] = range_m


def _place_of(station: dict[str, object] | None) -> Place | None:
    match station:
        case {"latitude": int() | float() as latitude, "longitude": int() | float() as longitude}:
            if abs(latitude) <= 90 and abs(longitude) <= 180:
                return latitude, longitude
    return None
