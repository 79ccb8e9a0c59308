# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds an 8-bit dongle's gain, and follows it slowly.

Too little gain, and the converter's own noise hides weak ships. Too much, and whatever is strong
clips, which spoils the others while it lasts. Each of the tuner's steps is given the share of
messages that the two would cost, from the noise floor and the crests of the last minutes.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..sparseais_python import _radios

#: A change takes this long to show: one of rtl_tcp's buffers at its lowest rate, and a network.
SETTLING_S = 0.75
_SEARCH_LOOK_S, _SEARCH_LOOKS = 0.5, 10
_LOOK_S = 5.0
# After the search, the looks between two changes. The floor is the lowest of as many.
_PATIENT_LOOKS = 3
_MEMORY_S = 180.0

# The power of rounding (1/12) and of the stages after the gain, in squared steps of I or Q.
_CONVERTER_NOISE = 0.3
# Costs are shares of the messages. Ships lie evenly over some 30 dB, so a dB costs a thirtieth.
_COST_PER_DB_OF_NOISE = 0.03
# Past a noise of five steps, more gain wins nothing and brings distortion that cannot be seen.
_AMPLE_NOISE, _COST_PER_DB_PAST_AMPLE = 5**2, 0.003
# By the dB of overload, while it lasts; as at the sites of benchmarks/gain.py. A ship that clips
# is still decoded, and spoils at most one other. Anything else takes both channels.
_COST_OF_A_BURST = (0, 6), (0, 0.08)
_COST_OF_A_CARRIER = (0.05, 0.3, 1.5, 8), (0, 0.3, 0.65, 0.8)
# The further a step lies, the less sure its cost.
_COST_PER_DB_OF_CHANGE = 0.001
_LEAST_SAVING, _URGENT_SAVING = 0.003, 0.05

# Longer than nearly all bursts.
_CARRIER_BLOCKS = 5
# Lower crests are mostly the converter's own noise, which no gain would raise.
_LEAST_CREST_DB = -24
_TRUSTED_OVERLOAD_DB = 1
# Crests in dB over full scale, as they would be at a gain of 0 dB.
_CREST_STEP_DB = 0.1
_CRESTS_DB = np.arange(-80, 40, _CREST_STEP_DB)
# So that a carrier that has gone quieter is tried again after some minutes.
_FORGETTING_DB_PER_S = 0.01
# A step's true gain is taken to be within this of its label...
_LABEL_ERROR_DB = 2.5
# ...and, until it has been tried, so much under it that it gets tried.
_OPTIMISM_DB = 1.0

_BINS = 128
_WINDOW = np.blackman(_BINS)
# The filters roll off in the outer third of the band.
_FLAT_BINS = np.abs(np.fft.fftfreq(_BINS, 1)) < 1 / 3
# Of 16 spectra of white noise averaged, the lower quartile over the mean.
_QUARTILE_SHARE = 0.82

Floats = NDArray[np.float64]


def noise_floor(raw: NDArray[np.uint8]) -> float:
    """The power of I or Q in squared steps, without the signals that stand out of the spectrum."""
    samples = (raw - np.float32(127.5)).view(np.complex64).reshape(-1, _BINS)
    powers = (np.abs(np.fft.fft(samples * _WINDOW)) ** 2).mean(axis=0)[_FLAT_BINS]
    return float(np.sort(powers)[len(powers) // 4] / _QUARTILE_SHARE / (2 * _WINDOW @ _WINDOW))


def _lasting(crests_db: Floats) -> Floats:
    """For each block, the highest level that was held throughout some run of blocks around it."""
    runs = np.add.outer(np.arange(len(crests_db) - _CARRIER_BLOCKS + 1), np.arange(_CARRIER_BLOCKS))
    held = crests_db[runs].min(axis=1)
    lasting = np.full_like(crests_db, -np.inf)
    np.maximum.at(lasting, runs, held[:, None])
    return lasting


class _Clipping:
    """The cost of clipping at any gain, from the crests of the last minutes."""

    def __init__(self) -> None:
        self._seconds = 0.0
        #: Of all crests, and of the lasting ones.
        self._seconds_by_crest = np.zeros((2, len(_CRESTS_DB)))
        self._loudest_db = -math.inf

    def add(self, crests_db: Floats, lasting_db: Floats, gain_db: float) -> None:
        block_s = _radios.SampleMeter.block_s
        kept = math.exp(-len(crests_db) * block_s / _MEMORY_S)
        self._seconds = kept * self._seconds + block_s * len(crests_db)
        self._seconds_by_crest *= kept
        # Far into clipping a level reads too low, so one that was seen at a lower gain counts.
        self._loudest_db -= _FORGETTING_DB_PER_S * block_s * len(crests_db)
        self._loudest_db = max(self._loudest_db, lasting_db.max() - gain_db)
        lasting_db = np.where(
            lasting_db > _TRUSTED_OVERLOAD_DB, self._loudest_db + gain_db, lasting_db
        )
        crests_db = np.maximum(crests_db, lasting_db)
        for seconds, levels in zip(self._seconds_by_crest, (crests_db, lasting_db), strict=True):
            referred_db = levels[levels > _LEAST_CREST_DB] - gain_db
            bins = _CRESTS_DB[:-1].searchsorted(referred_db - _CREST_STEP_DB / 2)
            seconds += block_s * np.bincount(bins, minlength=len(_CRESTS_DB))

    def costs(self, gains_db: Floats) -> Floats:
        (seen,) = self._seconds_by_crest.any(axis=0).nonzero()
        every, lasting = self._seconds_by_crest[:, seen] / self._seconds
        overload_db = np.add.outer(gains_db, _CRESTS_DB[seen])
        costs: Floats = np.interp(overload_db, *_COST_OF_A_BURST) @ (every - lasting)
        costs += np.interp(overload_db, *_COST_OF_A_CARRIER) @ lasting
        return costs


class GainFollower:
    def __init__(self, steps_db: Sequence[float], gain_db: float) -> None:
        self.steps_db = steps_db
        self._step = steps_db.index(gain_db)
        self._true_db: Floats = np.array(steps_db, float) - _OPTIMISM_DB
        self._true_db[self._step] = gain_db
        self._looks = 0
        #: Those seen at this step.
        self._floors: deque[float] = deque(maxlen=_PATIENT_LOOKS)
        self._clipping = _Clipping()
        #: The last look's strongest lasting signal, as it would be at a gain of 0 dB.
        self._carrier_db = -math.inf

    @property
    def gain_db(self) -> float:
        return self.steps_db[self._step]

    @property
    def searching(self) -> bool:
        return self._looks < _SEARCH_LOOKS

    @property
    def look_s(self) -> float:
        """How much signal the next `look` wants."""
        return _SEARCH_LOOK_S if self.searching else _LOOK_S

    def look(self, crests: NDArray[np.float32], quietest: NDArray[np.uint8]) -> bool:
        """Takes a SampleMeter's levels. Returns whether `gain_db` has changed."""
        crests_db = 20 * np.log10(np.maximum(crests, 1e-3), dtype=float)
        lasting_db = _lasting(crests_db)
        self._calibrate(lasting_db.max())
        self._clipping.add(crests_db, lasting_db, self._true_db[self._step])
        self._floors.append(noise_floor(quietest))
        settled = self.searching or len(self._floors) == _PATIENT_LOOKS
        self._looks += 1

        costs = self._noise_costs() + self._clipping.costs(self._true_db)
        if not self.searching:
            costs += _COST_PER_DB_OF_CHANGE * np.abs(self._true_db - self._true_db[self._step])
        if costs[self._step] - costs.min() < (_LEAST_SAVING if settled else _URGENT_SAVING):
            return False
        self._step = int(costs.argmin())
        self._floors.clear()
        return True

    def _calibrate(self, carrier_db: float) -> None:
        """A signal that lasts through a change shows the new step's true gain."""
        strong = carrier_db > _LEAST_CREST_DB / 2
        if self._looks and not self._floors:
            measured_db = carrier_db - self._carrier_db
            plausible = strong and abs(measured_db - self.gain_db) < _LABEL_ERROR_DB
            self._true_db[self._step] = measured_db if plausible else self.gain_db
        self._carrier_db = carrier_db - self._true_db[self._step] if strong else -math.inf

    def _noise_costs(self) -> Floats:
        labels_db = np.array(self.steps_db)
        # Under the converter's own noise, the antenna's can only be guessed.
        antenna = max(min(self._floors) - _CONVERTER_NOISE, _CONVERTER_NOISE / 8)
        at_each_step = antenna * 10 ** ((labels_db - self.gain_db) / 10)
        loss_db = 10 * np.log10(1 + _CONVERTER_NOISE / at_each_step)
        excess_db = 10 * np.log10(np.maximum(at_each_step / _AMPLE_NOISE, 1))
        costs: Floats = _COST_PER_DB_OF_NOISE * loss_db + _COST_PER_DB_PAST_AMPLE * excess_db
        return costs
