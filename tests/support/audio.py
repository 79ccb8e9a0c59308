# SPDX-License-Identifier: GPL-3.0-or-later
"""A simulated FM radio, and a flowgraph that decodes its audio."""

from fractions import Fraction

import numpy as np
from gnuradio import blocks, gr, sparseais
from scipy import signal

IF_RATE = 96_000
#: Order, corner frequencies and kind of a Butterworth filter after the discriminator.
PATHS = {
    "flat": None,
    "coupling capacitor": (1, 300, "highpass"),
    "de-emphasis 75 us": (1, 2122, "lowpass"),
    "de-emphasis 750 us": (1, 212, "lowpass"),
    "3 kHz low-pass": (4, 3000, "lowpass"),
    "voice band": (2, (300, 3000), "bandpass"),
}


def discriminate(seconds, path="flat", rate=48_000, channel="A", **scene):
    """The simulation, and its audio from a radio with a 15 kHz filter."""
    spreads = {"h_spread": 0.04, "bt_spread": 0.08, "carrier_spread_hz": 500}
    centre = {"A": 161.975e6, "B": 162.025e6}[channel]
    sim = sparseais.simulate(
        seconds, sample_rate=IF_RATE, center_freq=centre, channels=channel, **spreads, **scene
    )
    narrow = signal.oaconvolve(sim.samples, signal.firwin(63, 7500, fs=IF_RATE), "same")
    audio = np.angle(narrow[1:] * narrow[:-1].conj())
    if PATHS[path]:
        audio = signal.sosfilt(signal.butter(*PATHS[path], fs=IF_RATE, output="sos"), audio)
    ratio = Fraction(rate, IF_RATE)
    return sim, signal.resample_poly(audio, *ratio.as_integer_ratio()).astype(np.float32)


def hear(*sides, rate=48_000, channels="A", most_items=100_000):
    """The bursts, and the receiver's status."""
    graph, sink = gr.top_block(), blocks.message_debug()
    receiver = sparseais.audio_receiver(rate, channels)
    for port, side in enumerate(sides):
        graph.connect(blocks.vector_source_f(side.tolist()), (receiver, port))
    graph.msg_connect(receiver, "bursts", sink, "store")
    graph.run(most_items)
    bursts = [sparseais.Burst.from_pdu(sink.get_message(k)) for k in range(sink.num_messages())]
    return bursts, receiver.status()
