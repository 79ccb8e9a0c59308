# SPDX-License-Identifier: GPL-3.0-or-later
"""An RTL-SDR's tuner: how librtlsdr sets its gain, and what its converter then sees."""

import numpy as np

# fmt: off
#: By the name that SoapyRTLSDR gives: rtl_tcp's number for it, and its gains in tenths of a dB.
TUNERS = {
    "E4000": (1, [-10, 15, 40, 65, 90, 115, 140, 165, 190, 215, 240, 290, 340, 420]),
    "R820T": (5, [0, 9, 14, 27, 37, 77, 87, 125, 144, 157, 166, 197, 207, 229, 254, 280, 297, 328,
                  338, 364, 372, 386, 402, 421, 434, 439, 445, 480, 496]),
}
# fmt: on
TUNERS["R828D"] = (6, TUNERS["R820T"][1])


class Tuner:
    """The air is in units where thermal noise has a power of 1 in 1.536 MHz.

    The figures are assumed, not measured: a noise figure of 3.5 dB at full gain that worsens as the
    first stage is turned down, true gains up to 1 dB from their labels, a mixer that compresses,
    and a converter with noise of its own.
    """

    FULL_GAIN_STEPS = 2.5
    CONVERTER_STEPS = 0.45
    COMPRESSION_DBFS = 10

    def __init__(self, name="R820T", seed=0):
        self.name = name
        self.number, self.steps = TUNERS[name]
        self.tenths = self.steps[0]
        self.asked = []
        self._rng = np.random.default_rng(seed)
        self._error_db = dict(zip(self.steps, self._rng.uniform(-1, 1, 29), strict=False))
        self._noise = None

    def set_gain(self, tenths):
        """An E4000 refuses all but its own steps, and an R820T takes the next one up."""
        self.asked.append(tenths)
        if self.name != "E4000":
            self.tenths = next((step for step in self.steps if step >= tenths), self.steps[-1])
        elif tenths in self.steps:
            self.tenths = tenths

    def output(self, air, rate):
        """Full scale is 1. It is not yet clipped or rounded."""
        below_db = (self.steps[-1] - self.tenths) / 10 + self._error_db[self.tenths]
        full_factor = 10**0.35
        own = (full_factor - 1 + 0.25 * (10 ** (below_db / 20) - 1)) * rate / 1.536e6
        gain = self.FULL_GAIN_STEPS / 128 * (2 / full_factor) ** 0.5 * 10 ** (-below_db / 20)
        signal = air * np.float32(gain)
        signal /= np.sqrt(1 + np.abs(signal) ** 2 / np.float32(10 ** (self.COMPRESSION_DBFS / 10)))
        added = (own * gain**2 / 2 + (self.CONVERTER_STEPS / 128) ** 2) ** 0.5
        return signal + np.float32(added) * self._white(air.size).reshape(air.shape)

    def _white(self, count):
        if self._noise is None or len(self._noise) < 2 * count:
            self._noise = self._rng.standard_normal(1 << 18 | 8 * count, np.float32).view("c8")
        first = self._rng.integers(len(self._noise) - count)
        return self._noise[first : first + count]
