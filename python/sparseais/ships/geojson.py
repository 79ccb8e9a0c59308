# SPDX-License-Identifier: GPL-3.0-or-later
"""Ships as GeoJSON (RFC 7946)."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from .alerts import ALERTS
from .model import Ships
from .series import Point
from .ship import Ship

_FIX_KEYS = ("fix_lat", "fix_lon", "fix_sigma_m")
_STATIC_KEYS = ("callsign", "imo", "ship_type", "destination", "draught")


def collection(features: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "FeatureCollection", "features": list(features)}


def point(ship: Ship) -> dict[str, Any] | None:
    """None until the ship has given its position."""
    if not ship.place:
        return None
    geometry = {"type": "Point", "coordinates": ship.place[::-1]}
    return {"type": "Feature", "geometry": geometry, "properties": properties(ship)}


def tracks(ships: Ships) -> dict[str, Any]:
    """A MultiLineString for each ship that moved, and a Point for each that did not.

    `alerts` and `evidence` hold all that was ever raised.
    """
    raised: dict[int, dict[str, str]] = {}
    for alert in ships.alerts:
        raised.setdefault(alert.mmsi, {})[alert.kind] = alert.evidence

    features = []
    for ship in sorted(ships, key=lambda ship: ship.mmsi):
        if ship.track is None or not (feature := point(ship)):
            continue
        lines = [line for leg in ship.track.legs() for line in _lines(leg) if len(set(line)) > 1]
        if lines:
            feature["geometry"] = {"type": "MultiLineString", "coordinates": lines}
        if said := raised.get(ship.mmsi):
            feature["properties"]["alerts"] = [kind for kind in ALERTS if kind in said]
            feature["properties"]["evidence"] = " ".join(said.values())
        features.append(feature)
    return collection(features)


def properties(ship: Ship) -> dict[str, Any]:
    length, beam = ship.size_m
    category, words = ship.type
    flag, country = ship.flag or (None, None)
    located = dict(zip(_FIX_KEYS, ship.fix or [None] * 3, strict=True))
    return {
        "mmsi": ship.mmsi,
        "name": ship.name or None,
        "category": category,
        "type": words or None,
        "flag": flag,
        "country": country,
        "length_m": length,
        "beam_m": beam,
        **{key: ship.static.get(key) for key in _STATIC_KEYS},
        "speed": ship.speed,
        "course": ship.course,
        "heading": ship.heading,
        "status": ship.status,
        "messages": ship.messages,
        "aided": ship.aided,
        "first_heard": round(ship.first_heard, 3),
        "last_heard": round(ship.heard, 3),
        "range_km": ship.seen and round(ship.seen[1] / 1e3, 2),
        "snr_db": None if ship.snr_db is None else round(ship.snr_db, 1),
        "level_dbfs": None if ship.level_dbfs is None else round(ship.level_dbfs, 1),
        "verdict": ship.verdict,
        "alerts": ship.alerts,
        "evidence": ship.evidence or None,
        **({"stations": list(ship.stations), **located} if ship.stations or ship.fix else {}),
    }


def _lines(leg: list[Point]) -> Iterator[list[tuple[float, float]]]:
    """Cut at the 180th meridian, or a reader would draw the way round the world."""
    places = [(round(point[2], 5), round(point[1], 5)) for point in leg]
    line = places[:1]
    for before, place in pairwise(places):
        if abs(place[0] - before[0]) > 180:
            yield line
            line = []
        line.append(place)
    yield line
