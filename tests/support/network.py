# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated stations' bursts, and a hub that is given them."""

from collections import Counter

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais import sparse
from gnuradio.sparseais.feeds import wire
from gnuradio.sparseais.network import Hearing, Hub, Site
from gnuradio.sparseais.network.together import WaveformCombiner
from gnuradio.sparseais.simulation import simulate_network
from gnuradio.sparseais.simulation.scenes import pieces

ONE_CHANNEL = {"sample_rate": 48e3, "center_freq": 161.975e6, "channels": "A"}
FLEET = {"schedule": "standard", "ships": 150, "carrier_spread_hz": 400, **ONE_CHANNEL}


def is_strong(burst):
    return burst.mmsi % 8 == 0


def faint_network(stations, ebn0_db, **settings):
    """One ship in eight is strong, which shows the slots and ties the clocks."""
    network = simulate_network(stations, ebn0_db=ebn0_db, **FLEET | settings)
    for scene in network.scenes.values():
        script = scene.script
        for burst in script:
            burst.ebn0_db = 15 if is_strong(burst) else burst.ebn0_db
        scene.script = script
    return network


def bursts_of(scene):
    samples = np.concatenate([piece[0] for piece, _ in pieces(sparseais.Simulator(scene))])
    return sparseais.receive(samples, scene.sample_rate, scene.center_freq)


def hearings_of(network):
    """Of all its stations, in order of their own times."""
    hearings = [
        Hearing.of(sparse.encode(burst), Site(name, (scene.latitude, scene.longitude)))
        for name, scene in network.scenes.items()
        for burst in bursts_of(scene)
    ]
    return sorted(hearings, key=lambda hearing: hearing.toa_s)


def merged(hearings):
    hub, messages = Hub(3, WaveformCombiner()), []
    for number, hearing in enumerate(hearings):
        hub.add(hearing, hearing.toa_s)
        if number % 100 == 0:
            messages += hub.advance(hearing.toa_s)
    return messages + hub.flush()


def tally(sent, messages):
    """The share of `sent` that was found, and how many messages are false or repeated."""
    truth = Counter((burst.channel, burst.payload) for burst in sent)
    heard = Counter((message.channel, message.payload) for message in messages)
    return (truth & heard).total() / truth.total(), (heard - truth).total()


def packet_of(bursts, first_serial=0, run=1, place=None):
    records = [
        wire.pack_record(sparseais.encode_pdu(burst.to_pdu(), "faithful", None), serial)
        for serial, burst in enumerate(bursts, first_serial)
    ]
    return wire.pack(run, place, records)
