# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated stations' bursts, and a hub that is given them."""

from collections import Counter

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais import sparse
from gnuradio.sparseais.network import Hearing, Hub, Site
from gnuradio.sparseais.network.together import WaveformCombiner
from gnuradio.sparseais.simulation.scenes import pieces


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
