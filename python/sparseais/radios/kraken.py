# SPDX-License-Identifier: GPL-3.0-or-later
"""What the KrakenSDR's two servers have in common."""

from ..errors import InputError
from ..station import MAX_ANTENNAS
from . import rtl_chip
from .link import Address
from .radio import MAX_RATE, MIN_RATE, Notice, Radio, RadioDown, Tuning

MAX_FRAME_BYTES = 1 << 28
CALIBRATING = Notice("the DAQ is calibrating")


class Kraken(Radio):
    scheme: str
    port: int

    def __init__(self, address: Address, tuning: Tuning) -> None:
        tuning.refuse_extras("a KrakenSDR")
        self.name = f"{self.scheme}://{address}"
        self.tuning = tuning
        self._address = address
        rtl_chip.check_gain(tuning)
        # It is not followed, since each change costs a calibration.
        self._gain_db = rtl_chip.nearest_gain_db(tuning, rtl_chip.gain_steps_db())

    def _foreign(self) -> RadioDown:
        return RadioDown(
            f"{self._address} does not speak this protocol: "
            "use kraken:// for the Heimdall DAQ and kraken2:// for Kraken Suite V2"
        )

    def _check_size(self, channels: int, length: int, sample_bytes: int) -> None:
        if not 0 < channels <= MAX_ANTENNAS or channels * length * sample_bytes > MAX_FRAME_BYTES:
            raise RadioDown(
                f"a frame has {channels} channels of {length} samples: set the DAQ to at most "
                f"{MAX_ANTENNAS} channels and {MAX_FRAME_BYTES >> 20} MiB a frame"
            )

    def _check_rate(self, rate: float) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise RadioDown(
                f"the DAQ gives {rate} S/s: set it to {MIN_RATE:.0f} to {MAX_RATE:.0f} S/s"
            )
        if self.tuning.rate not in (None, rate):
            raise InputError(
                f"the DAQ gives {rate:.0f} S/s, not {self.tuning.rate:.0f}; "
                "only its own settings can change that"
            )

    def _antennas(self, channels: int) -> int:
        wanted = self.tuning.antennas or channels
        if wanted > channels:
            raise InputError(f"the DAQ gives {channels} antennas, not {wanted}")
        return wanted

    def _is_tuned(self, freq: float) -> bool:
        # Suite V2 reports a float32, whose steps are 16 Hz here.
        return abs(freq - self.tuning.freq) <= 1e-7 * self.tuning.freq

    def _mistuned(self) -> Notice:
        return Notice(
            f"waiting for the DAQ to reach {self.tuning.freq / 1e6:.3f} MHz: "
            "if this lasts, close whatever else tunes it, and start again"
        )
