# SPDX-License-Identifier: GPL-3.0-or-later
"""What a real site adds to a simulated scene. A level is that of a ship with the same power."""

import numpy as np
from gnuradio.sparseais import Interferer, simulate
from scipy.signal import firwin, lfilter

RATE = 288e3
HARBOUR = {
    "sample_rate": RATE,
    "ships": 100,
    "ebn0_db": 8,
    "ebn0_span_db": 15,
    "h_spread": 0.04,
    "bt_spread": 0.1,
    "carrier_spread_hz": 400,
    "fading": 0.2,
}


class Site:
    def __init__(self, sim, seed=0):
        self.noise_power, self.rng = sim.noise_power, np.random.default_rng(seed)
        self.time = np.arange(sim.samples.shape[-1]) / RATE

    def carrier(self, hz, ebn0_db):
        """`hz` is from the centre, and may change from sample to sample."""
        power = 10 ** (ebn0_db / 10) * self.noise_power * 9600 / RATE
        return np.sqrt(power) * np.exp(2j * np.pi * np.cumsum(hz + 0 * self.time) / RATE)

    def spurs(self, offset_hz, ebn0_db, drift_hz_s=0, width_hz=0):
        """One beside each channel."""
        jitter = self.rng.normal(0, np.sqrt(width_hz * RATE / (2 * np.pi)), len(self.time))
        offset = offset_hz + drift_hz_s * self.time + jitter
        return self.carrier(offset - 25e3, ebn0_db) + self.carrier(offset + 25e3, ebn0_db)

    def voice(self, hz, ebn0_db):
        """The simulator's, never silent."""
        settings = {"channels": "A", "offset_hz": hz + 25e3, "ebn0_db": ebn0_db, "rate_hz": 0}
        scene = {"sample_rate": RATE, "load": 0, "noise": False, "seed": self.rng.integers(1000)}
        interferers = [Interferer(kind="voice", **settings)]
        sim = simulate(len(self.time) / RATE, interferers=interferers, **scene)
        return sim.samples * np.sqrt(self.noise_power / sim.noise_power)

    def clicks(self, per_second, over_noise_db):
        """At random times, and through the tuner's filter."""
        happens = self.rng.random(len(self.time)) < per_second / RATE
        sizes = self.rng.normal(size=(len(self.time), 2)) @ [1, 1j]
        scale = np.sqrt(self.noise_power * 10 ** (over_noise_db / 10) / 2)
        return lfilter(firwin(15, 0.8), 1, happens * sizes * scale)


CASES = {
    "none": lambda site: 0,
    "carrier 1 kHz off, 10 dB": lambda site: site.spurs(1e3, 10),
    "carrier 3 kHz off, 25 dB, drifting 5 Hz/s": lambda site: site.spurs(3e3, 25, drift_hz_s=5),
    "carrier 2 kHz off, 10 dB, 3 Hz wide": lambda site: site.spurs(2e3, 10, width_hz=3),
    "carrier 15 kHz off, 50 dB": lambda site: site.spurs(15e3, 50),
    "carrier on and off each 3 s, 25 dB": lambda site: site.spurs(2.5e3, 25) * (site.time % 6 < 3),
    "three carriers, 15 to 30 dB": lambda site: (
        site.spurs(2.5e3, 20) + site.spurs(-4e3, 15) + site.spurs(9e3, 30)
    ),
    "100 clicks a second, 40 dB over the noise": lambda site: site.clicks(100, 40),
    "1,000 clicks a second, 30 dB": lambda site: site.clicks(1000, 30),
    "FM voice between the channels, 65 dB": lambda site: site.voice(0, 65),
}
