# SPDX-License-Identifier: GPL-3.0-or-later
"""One scene's traffic as a ring of stations would hear it, each on a crystal of its own."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..network.earth import LIGHT_M_S, Floats, Planes, length, to_degrees, to_points
from ..sparseais_python import CHANNEL_HZ, Scene, Simulator, Transmission
from .scenes import pieces

MAX_STATIONS = 64
MAX_RING_M = 100e3
MAX_CRYSTAL_PPM = 100
# Each station starts recording up to this long before the traffic does.
_EARLIEST_S = 1.0
# Nearer than this, a ship gets no stronger.
_NEAREST_M = 1000
# The stations' own scenes must not choose traffic: they send a script.
_TRAFFIC = {"schedule": "random", "messages": [], "message_types": [], "repeat": False}


@dataclass(frozen=True, eq=False)
class Network:
    #: By the station's name. Its `script` is what reaches it, and `sample_clock_ppm` is left at 0.
    scenes: dict[str, Scene]
    #: How fast each one's crystal runs.
    crystal_ppm: dict[str, float]
    #: As a station at the centre would hear them...
    sent: list[Transmission]
    #: ...and where each truly came from, as latitude and longitude.
    places: Floats


def simulate_network(
    stations: int = 4,
    ring_m: float = 20e3,
    crystal_ppm: float = 30,
    slope_db: float = 0,
    **settings: Any,
) -> Network:
    """The stations stand `ring_m` from the place of a Scene of these settings.

    A ship that is `ring_m` away arrives at the scene's level, and loses `slope_db` for each tenfold
    distance. Each crystal is off by up to `crystal_ppm`, which moves its samples and its tuner.
    """
    limits = {
        "stations": (stations, 2, MAX_STATIONS),
        "ring_m": (ring_m, 0, MAX_RING_M),
        "crystal_ppm": (crystal_ppm, 0, MAX_CRYSTAL_PPM),
        "slope_db": (slope_db, 0, 60),
    }
    for name, (value, least, most) in limits.items():
        if not least <= value <= most:
            raise InputError(f"{name} must be {least:g} to {most:g}, not {value}")
    quiet = {"noise": False, "interferers": [], "antennas": [(0, 0)]}
    simulator = Simulator(Scene(**settings | quiet))
    centre = simulator.scene
    if not centre.seconds and (centre.repeat or not (centre.messages or centre.script)):
        raise InputError("a network's scene must end: give it seconds")
    if not (sent := [burst for _, started in pieces(simulator) for burst in started]):
        raise InputError("the scene has no bursts: give it more seconds or ships")
    ships = _around(centre, [b.bearing_deg for b in sent], [b.range_m for b in sent])
    sites = _around(centre, 20 + 360 * np.arange(stations) / stations, np.full(stations, ring_m))
    random = np.random.default_rng([centre.seed, stations])
    network = Network({}, {}, sent, to_degrees(ships))
    for number, site in enumerate(sites):
        ppm, early_s = random.uniform(-crystal_ppm, crystal_ppm), random.uniform(0, _EARLIEST_S)
        east, north, _ = Planes(site[None]).local(ships[None])[0].T
        paths = zip(sent, length(ships - site), np.degrees(np.arctan2(east, north)), strict=True)
        script = []
        for burst, range_m, bearing_deg in paths:
            heard = _at_station(burst, range_m, early_s, ppm)
            heard.bearing_deg = bearing_deg % 360
            heard.phase_rad = random.uniform(-math.pi, math.pi)
            nearness = max(ring_m, _NEAREST_M) / max(range_m, _NEAREST_M)
            heard.ebn0_db += slope_db * math.log10(nearness)
            script.append(heard)
        latitude, longitude = to_degrees(site).round(7)
        own = {
            "script": script,
            "seed": int(random.integers(1 << 62)),
            "seconds": centre.seconds and centre.seconds * (1 + 1e-4) + _EARLIEST_S,
            "latitude": latitude,
            "longitude": longitude,
            "sample_clock_ppm": 0,
        }
        name = f"station-{number}"
        network.scenes[name] = Scene(**settings | _TRAFFIC | own)
        network.crystal_ppm[name] = ppm
    return network


def _around(scene: Scene, bearings_deg: Any, ranges_m: Any) -> Floats:
    turns = np.radians(bearings_deg)
    offsets = np.column_stack([np.sin(turns), np.cos(turns)]) * np.array(ranges_m)[:, None]
    centre = to_points([scene.latitude, scene.longitude])
    return Planes(np.tile(centre, (len(offsets), 1))).on_sea(offsets)


def _at_station(burst: Transmission, range_m: float, early_s: float, ppm: float) -> Transmission:
    fields = (name for name, kind in vars(Transmission).items() if getattr(kind, "fset", None))
    heard = Transmission(**{name: getattr(burst, name) for name in fields})
    arrival_s = burst.toa_s + (range_m - burst.range_m) / LIGHT_M_S
    heard.toa_s = (arrival_s + early_s) * (1 + ppm / 1e6)
    heard.range_m = range_m
    heard.freq_offset_hz -= CHANNEL_HZ[burst.channel] * ppm / 1e6
    heard.clock_ppm -= ppm
    return heard
