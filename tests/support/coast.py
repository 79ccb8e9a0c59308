# SPDX-License-Identifier: GPL-3.0-or-later
"""A network's hearings without waveforms. Places are complex: kilometres east and north."""

from dataclasses import dataclass, field

import numpy as np
from geographiclib.geodesic import Geodesic
from gnuradio.sparseais.network import Hearing, Hub, Site
from gnuradio.sparseais.network.earth import LIGHT_M_S, to_points

START, SLOT_S, FIRST_MMSI = 1.8e9, 60 / 2250, 211_000_000
ORIGIN = 54.0, 8.0


def degrees(place, origin=ORIGIN):
    north = origin[0] + np.imag(place) / 111.3
    east = origin[1] + np.real(place) / 111.3 / np.cos(np.radians(origin[0]))
    return np.stack([north, (east + 180) % 360 - 180], axis=-1)


def metres(one, other):
    return Geodesic.WGS84.Inverse(*one[:2], *other[:2])["s12"]


def ring(count, radius=15):
    return [radius * np.exp(2j * np.pi * (k + 0.2) / count) for k in range(count)]


def report(mmsi, place, velocity=0, second=0, radio=0, repeat=0):
    """A message of type 1. The velocity is in m/s."""
    course = round(np.degrees(np.arctan2(velocity.real, velocity.imag)) * 10) % 3600
    fields = [
        *((1, 6), (repeat, 2), (mmsi, 30), (0, 4), (0, 8), (round(abs(velocity) / 0.05144), 10)),
        *((0, 1), (round(place[1] * 6e5), 28), (round(place[0] * 6e5), 27), (course, 12)),
        *((511, 9), (second, 6), (0, 6), (radio, 19)),
    ]
    bits = 0
    for value, width in fields:
        bits = bits << width | value & (1 << width) - 1
    return bits.to_bytes(21)


@dataclass
class Ship:
    place: complex
    #: In m/s, and the turn of that in radians a second.
    velocity: complex = 0
    turn: float = 0
    #: How far its claim is from it, and what the claim's own velocity adds.
    lie: complex = 0
    false_velocity: complex = 0
    period_s: float = 10
    #: By default, FIRST_MMSI and its place in the list.
    mmsi: int | None = None

    def at(self, time_s):
        swept = np.expm1(1j * self.turn * time_s) / (1j * self.turn) if self.turn else time_s
        return self.place + self.velocity * swept / 1e3


@dataclass
class Station:
    place: complex
    #: What it states: True for the truth, None for nothing.
    stated: complex | bool | None = True
    velocity: complex = 0
    sigma_m: float = 120
    #: Added to its errors, but not to the error that it states.
    hidden_noise_m: float = 0
    #: By default, anything within 60 ppm and 3 s.
    ppm: float | None = None
    host_ahead_s: float | None = None
    ppm_per_s: float = 0
    delay_s: float = 0.1
    #: When it loses samples without saying so, and how many seconds of them.
    gap: tuple[float, float] = (np.inf, 0)
    restart_s: float = np.inf
    gone_s: float = np.inf
    #: For an array, how far its bearings are turned.
    array_turned_deg: float | None = None


def fleet(count, seed=0, radius=12, **options):
    """Half of them are under way."""
    rng = np.random.default_rng(seed)
    places = radius * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    speeds = rng.uniform(2, 9, count) * np.exp(2j * np.pi * rng.random(count))
    speeds[::2] = 0
    return [Ship(place, speed, **options) for place, speed in zip(places, speeds, strict=True)]


@dataclass
class Coast:
    stations: list[Station]
    ships: list[Ship]
    seconds: float = 120
    reach_km: float = np.inf
    seed: int = 1
    origin: tuple[float, float] = ORIGIN
    #: By payload: the ship's place in the list, the time, and where it truly was.
    truth: dict = field(default_factory=dict)

    def hearings(self):
        """Each with the time at which it reaches the hub, in that order."""
        rng = np.random.default_rng(self.seed)
        sent = []
        for number, ship in enumerate(self.ships):
            times = np.arange(rng.uniform(0.1, ship.period_s), self.seconds, ship.period_s)
            slots = np.round(times / SLOT_S).astype(int)
            times = slots * SLOT_S + rng.normal(0, 100e-6) + rng.normal(0, 30e-6, len(times))
            places = ship.at(times) + 0 * times
            claims = degrees(places + ship.lie + ship.false_velocity * times / 1e3, self.origin)
            velocities = ship.velocity * np.exp(1j * ship.turn * times) + ship.false_velocity
            mmsi = ship.mmsi or FIRST_MMSI + number
            for slot, time_s, place, claim, velocity in zip(
                slots.tolist(), times, places, claims.tolist(), velocities.tolist(), strict=True
            ):
                payload = report(mmsi, claim, velocity, int(time_s % 60), slot)
                self.truth[payload] = number, time_s, degrees(place, self.origin)
                sent.append((time_s, place, payload, "AB"[slot % 2]))
        columns = [np.array(column, object) for column in zip(*sent, strict=True)]
        columns[:2] = columns[0].astype(float), columns[1].astype(complex)
        heard = [
            each for k in range(len(self.stations)) for each in self._heard_at(k, rng, *columns)
        ]
        return sorted(heard, key=lambda each: each[0])

    def _heard_at(self, number, rng, times, places, payloads, channels):
        station = self.stations[number]
        near = (np.abs(places - station.place) < self.reach_km) & (times < station.gone_s)
        times, places, payloads, channels = (c[near] for c in (times, places, payloads, channels))
        ships = degrees(places, self.origin)
        own = degrees(station.place + station.velocity * times / 1e3, self.origin)
        paths = np.linalg.norm(to_points(ships) - to_points(own), axis=1)
        paths += rng.normal(0, np.hypot(station.sigma_m, station.hidden_noise_m), len(times))
        ticks = np.arange(0, self.seconds + 1, 0.1)
        ppm = rng.uniform(-60, 60) if station.ppm is None else station.ppm
        ppm += station.ppm_per_s * ticks + np.cumsum(rng.normal(0, 0.001, len(ticks)))
        toas = times + paths / LIGHT_M_S + np.interp(times, ticks, np.cumsum(ppm) * 1e-7)
        toas += rng.uniform(0, 1000) - station.gap[1] * (times > station.gap[0])
        restarted = times > station.restart_s
        toas -= restarted * toas[restarted].min(initial=np.inf).clip(max=1e9)
        ahead_s = rng.uniform(-3, 3) if station.host_ahead_s is None else station.host_ahead_s
        stated = station.place if station.stated is True else station.stated
        place = None if stated is None else tuple(degrees(stated, self.origin).tolist())
        sites = [Site(f"s{number}", place, run) for run in (0, 1)]
        for k, (time_s, toa_s) in enumerate(zip(times.tolist(), toas.tolist(), strict=True)):
            sigma_s, now = station.sigma_m / LIGHT_M_S, START + time_s
            site = sites[int(restarted[k])]
            hearing = Hearing(site, channels[k], payloads[k], toa_s, sigma_s, now + ahead_s)
            if station.array_turned_deg is not None:
                true = Geodesic.WGS84.Inverse(*own[k], *ships[k])["azi1"]
                hearing.bearing = true + station.array_turned_deg + rng.normal(0, 0.5), 0.5, None
            yield now + station.delay_s, hearing

    def run(self, step_s=2.0):
        hub = Hub()
        return hub, [message for _, message in play(hub, self.hearings(), step_s)]

    def errors_m(self, messages, after_s=40, ship=None):
        """Of each fix; NaN where there is none."""
        return np.array(
            [
                metres(self.truth[each.payload][2], each.fix) if each.fix else np.nan
                for each in self.later(messages, after_s, ship)
            ]
        )

    def later(self, messages, after_s=40, ship=None):
        return [
            each
            for each in messages
            if self.truth[each.payload][1] > after_s and ship in (None, self.truth[each.payload][0])
        ]


def play(hub, hearings, step_s=0.25):
    """Each message, with the time at which it came out."""
    due = hearings[0][0]
    for now, hearing in hearings:
        while due < now:
            yield from ((due, message) for message in hub.advance(due))
            due += step_s
        hub.add(hearing, now)
    yield from ((due, message) for message in hub.flush())
