# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts as a receiver on an array would give them, without the cost of receiving them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from geographiclib.geodesic import Geodesic
from gnuradio import sparseais
from gnuradio.sparseais.locate import Locator
from gnuradio.sparseais.simulation.arrays import circle, line
from pyais import decode, encode_dict
from support.snapshots import turn

SITE = (58.9, 5.6)
CIRCLE, LINE = circle(5, 0.7), line(5, 0.9)
BURST_BITS = 224
CHANNEL_HZ = {"A": 161.975e6, "B": 162.025e6, "C": 156.775e6, "D": 156.825e6}


@cache
def traffic(seconds=30, seed=1, ships=100, liars=0.1, sector_deg=(0, 360)):
    return sparseais.simulate(
        seconds,
        seed=seed,
        ships=ships,
        liars=liars,
        sector_deg=sector_deg,
        ebn0_db=10,
        ebn0_span_db=20,
        noise=False,
        latitude=SITE[0],
        longitude=SITE[1],
    ).sent


def random_gains(count, seed=0):
    rng = np.random.default_rng(seed)
    return 10 ** (rng.uniform(-1, 1, count) / 20) * np.exp(2j * np.pi * rng.random(count))


def hear(sent, positions=CIRCLE, gains=1, bend=None, roughness=0, seed=0, yaw=None, wall=None):
    """`gains` may be a function of the Transmission. `roughness` is what no gain undoes.

    `yaw` gives the array's clockwise turn at each time, and `wall` is a reflector's bearing, range
    and amplitude.
    """
    rng, places = np.random.default_rng(seed), np.array(positions)
    coupling = rng.normal(size=(len(places), 7, 2)) @ [1, 1j] * roughness / np.sqrt(14)
    bursts = []
    for one in sent:
        angle = np.radians(one.bearing_deg + (bend(one.bearing_deg) if bend else 0))
        angle -= np.radians(yaw(one.toa_s) if yaw else 0)
        wavelength = 299_792_458 / CHANNEL_HZ[one.channel]
        response = np.exp(2j * np.pi * (places @ [np.sin(angle), np.cos(angle)]) / wavelength)
        if wall:
            spot = wall[1] * np.array([np.sin(np.radians(wall[0])), np.cos(np.radians(wall[0]))])
            leads = spot @ [np.sin(angle), np.cos(angle)] - np.hypot(*(spot - places).T)
            response += wall[2] * np.exp(2j * np.pi * leads / wavelength)
        response *= 1 + coupling @ np.exp(1j * angle * np.arange(-3, 4))
        response *= np.asarray(gains(one) if callable(gains) else gains) * np.exp(
            2j * np.pi * rng.random()
        )
        variance = 10 ** (-one.ebn0_db / 10) / BURST_BITS
        burst = sparseais.Burst()
        burst.payload, burst.channel, burst.toa_s = one.payload, one.channel, one.toa_s
        burst.antennas = len(places)
        burst.response = response + rng.normal(size=(len(places), 2)) @ [1, 1j] * np.sqrt(
            variance / 2
        )
        burst.response_variance = variance
        bursts.append(burst)
    return bursts


def report(claimed_deg, true_deg, range_m=10e3, toa_s=100, **fields):
    """A Transmission from `true_deg` whose message places it at `claimed_deg`."""
    place = Geodesic.WGS84.Direct(*SITE, claimed_deg, range_m)
    fields = {"type": 1, "mmsi": 257_000_001, "lat": place["lat2"], "lon": place["lon2"]} | fields
    sentences = encode_dict(fields, sentence_type="VDM")
    assert decode(*sentences).mmsi == fields["mmsi"]
    ((payload, _),) = sparseais.read_nmea("\n".join(sentences))
    return sparseais.Transmission(payload=payload, toa_s=toa_s, ebn0_db=25, bearing_deg=true_deg)


@dataclass
class Outcome:
    sent: list
    fixes: list
    notices: list = None
    locator: Locator = None

    def __post_init__(self):
        pairs = list(zip(self.sent, self.fixes, strict=True))
        located = [(one, fix) for one, fix in pairs if fix.bearing_deg is not None]
        self.with_bearing = len(located) / len(pairs)
        self.errors = turn([fix.bearing_deg - one.bearing_deg for one, fix in located])
        self.sigmas = np.array([fix.bearing_sigma_deg for _, fix in located])
        self.scores = self.errors / self.sigmas
        self.overconfident = np.sum(abs(self.scores) > 5) / max(len(located), 1)
        #: Bearings that are off by over a degree and five of their standard errors.
        self.confident_errors = int(np.sum((abs(self.errors) > 1) & (abs(self.scores) > 5)))
        self.accused = sum(fix.position_check == "mismatch" for one, fix in pairs if not one.liar)
        lies = [fix for one, fix in pairs if one.liar and one.payload[0] >> 2 in (1, 2, 3, 18)]
        self.caught = sum(fix.position_check == "mismatch" for fix in lies) / max(len(lies), 1)


def locate(sent, bursts, positions=CIRCLE, facing=None):
    notices = []
    locator = Locator(*SITE, positions, facing, notices.append)
    return Outcome(sent, [locator.locate(burst) for burst in bursts], notices, locator)
