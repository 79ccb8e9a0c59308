# SPDX-License-Identifier: GPL-3.0-or-later
"""Which messages one destination gets."""

import math
import time
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from ..errors import InputError
from ..outputs.fields import OWN_POSITION_TYPES
from ..ships.geodesy import M_S_PER_KNOT, Place, distance_m
from ..ships.identity import BEACONS
from ..station import Station
from .options import Options, Ranges

Record = Mapping[str, Any]
Value = TypeVar("Value")

# Just over the most that a ship's report, and an aircraft's, can state.
FASTEST_SHIP_KNOTS = 110
FASTEST_AIRCRAFT_KNOTS = 1100
# For a stale fix, and for type 27, whose positions have steps of 185 m.
JUMP_SLACK_M = 1000
# Those heard longest ago are forgotten. A national network hears some thousands.
MOST_REMEMBERED = 50_000
# After this long, a ship that was last seen out of range may be anywhere.
REMEMBERED_S = 3600
# Reports that are sent again and again, and so may be thinned. 1, 2 and 3 are one kind.
_REPEATED_KINDS = {1: 1, 2: 1, 3: 1, **{kind: kind for kind in (4, 5, 9, 18, 19, 21, 24, 27, 28)}}


class _Fix(NamedTuple):
    place: Place
    time_s: float


class _Recent(Generic[Value]):
    """A table that forgets what has not been set for `span_s`."""

    def __init__(self, span_s: float) -> None:
        self._span_s = span_s
        self._entries: OrderedDict[object, tuple[float, Value]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: object, usual: Value) -> Value:
        return self._entries.get(key, (0, usual))[1]

    def set(self, key: object, value: Value, now: float) -> None:
        entries = self._entries
        entries[key] = now, value
        entries.move_to_end(key)
        while (
            len(entries) > MOST_REMEMBERED or now - next(iter(entries.values()))[0] > self._span_s
        ):
            entries.popitem(last=False)


class Filter:
    def __init__(self, options: Options, station: Station) -> None:
        self._options = options
        self._centre = options.centre
        if options.range is not None and not self._centre:
            if station.latitude is None or station.longitude is None:
                raise InputError("range needs centre=LATITUDE,LONGITUDE, or a --station's position")
            self._centre = station.latitude, station.longitude
        self._in_range: _Recent[bool] = _Recent(REMEMBERED_S)
        #: Each ship's last position that passed, and its last of all.
        self._fixes: _Recent[tuple[_Fix, _Fix]] = _Recent(REMEMBERED_S)
        self._last_passed: _Recent[float] = _Recent(options.every)

    def passes(self, record: Record) -> bool:
        options, kind, mmsi = self._options, record["type"], record["mmsi"] or 0
        if (record.get("aided") and not options.aided) or (
            record.get("own_ship") and not options.own_ship
        ):
            return False
        if not _chosen(mmsi, options.mmsi, options.not_mmsi):
            return False
        located = kind in OWN_POSITION_TYPES
        place: Any = (record["lat"], record["lon"]) if located else (None, None)
        known = None not in place
        in_distress = mmsi // 1_000_000 in BEACONS
        checked = options.plausible and located and not in_distress
        if checked and (
            not known or place == (0, 0) or self._has_jumped(mmsi, kind, place, record)
        ):
            return False
        if options.range is not None and self._centre:
            if known:
                near = distance_m(self._centre, place) <= options.range
                self._in_range.set(mmsi, near, _time_of(record))
            # A message without a position is where its sender was last.
            if not self._in_range.get(mmsi, True):
                return False
        if not _chosen(kind, options.types, options.not_types):
            return False
        return not options.every or in_distress or self._is_due(mmsi, kind, record)

    def _has_jumped(self, mmsi: int, kind: int, place: Place, record: Record) -> bool:
        """Two reports that agree outweigh an older one, which may itself have been wrong."""
        fix = _Fix(place, _time_of(record))
        knots = FASTEST_AIRCRAFT_KNOTS if kind == 9 else FASTEST_SHIP_KNOTS
        earlier = self._fixes.get(mmsi, (fix, fix))
        possible = any(
            distance_m(old.place, place)
            <= JUMP_SLACK_M + knots * M_S_PER_KNOT * abs(fix.time_s - old.time_s)
            for old in earlier
        )
        self._fixes.set(mmsi, (fix if possible else earlier[0], fix), fix.time_s)
        return not possible

    def _is_due(self, mmsi: int, kind: int, record: Record) -> bool:
        if kind not in _REPEATED_KINDS:
            return True
        key, now = (mmsi, _REPEATED_KINDS[kind], record.get("partno") or 0), _time_of(record)
        # Time goes back between one recording and the next.
        if abs(now - self._last_passed.get(key, math.inf)) < self._options.every:
            return False
        self._last_passed.set(key, now, now)
        return True


def _chosen(number: int, wanted: Ranges, unwanted: Ranges) -> bool:
    if wanted and not any(number in each for each in wanted):
        return False
    return not (unwanted and any(number in each for each in unwanted))


def _time_of(record: Record) -> float:
    seconds: float | None = record.get("unix_time") or record.get("toa_s")
    return time.monotonic() if seconds is None else seconds
