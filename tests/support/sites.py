# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated places for a dongle, and what it hears there at a fixed gain or finding its own."""

from dataclasses import dataclass

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.radios.gain import SETTLING_S, GainFollower
from gnuradio.sparseais.radios.rtl_chip import DEFAULT_GAIN_DB
from gnuradio.sparseais.sparseais_python import _radios

from .mock_radios import to_bytes


@dataclass(frozen=True)
class Site:
    """Levels are in dB over thermal noise: a transmitter's over that in 1.536 MHz."""

    noise_db: float = 0
    #: The ships lie evenly from just under the noise to this much more.
    ships_span_db: float = 40
    transmitter_db: float = -np.inf
    #: The share of each second in which the transmitter is on.
    duty: float = 1


SITES = {
    "quiet": Site(),
    "noisy": Site(noise_db=30),
    "strong transmitter": Site(transmitter_db=48),
    "pager": Site(transmitter_db=48, duty=0.3),
    "harbour": Site(noise_db=6, ships_span_db=75),
}


def air_at(site, rate, seconds, seed):
    """The scene, and the air as mock_tuner.Tuner takes it."""
    span = site.ships_span_db
    settings = {"seconds": seconds, "sample_rate": rate, "seed": seed, "ships": 0, "load": 0.5}
    settings |= {"message_types": [1], "ebn0_db": 6, "ebn0_span_db": span}
    scene = sparseais.simulate(**settings)
    brief = {**settings, "seconds": 0.05, "load": 0}
    noise_power = np.var(sparseais.simulate(**brief).samples)
    air = scene.samples * np.float32(
        (10 ** (site.noise_db / 10) * rate / 1.536e6 / noise_power) ** 0.5
    )
    if np.isfinite(site.transmitter_db):
        time = np.arange(len(air)) / rate
        phase = 2 * np.pi * 0.31 * rate * time + 4 * np.sin(2 * np.pi * 730 * time)
        amplitude = 10 ** (site.transmitter_db / 20) * (time % 1 < site.duty)
        air += (amplitude * np.exp(1j * phase)).astype(np.complex64)
    return scene, air


def converted(tuner, air, rate):
    return to_bytes(tuner.output(air, rate), 127.5, 128)


def messages_at(gain_db, tuner, scene, air):
    rate = scene.scene.sample_rate
    tuner.set_gain(round(10 * gain_db))
    raw = np.concatenate([converted(tuner, part, rate) for part in np.array_split(air, 64)])
    samples = ((raw - np.float32(127.5)) / 128).view(np.complex64)
    return scene.score(sparseais.receive(samples, rate)).found


def followed_gains(tuner, airs, rate):
    """The gain after each quarter of a second, as a feed sets it while these pass in turn."""
    steps_db = [tenths / 10 for tenths in tuner.steps]
    follower = GainFollower(steps_db, min(steps_db, key=lambda db: abs(db - DEFAULT_GAIN_DB)))
    meter, gains = _radios.SampleMeter(rate), []
    for air in airs:
        for part in np.array_split(air, round(4 * len(air) / rate)):
            tuner.set_gain(round(10 * follower.gain_db))
            meter.take(converted(tuner, part, rate))
            if meter.seconds() >= follower.look_s:
                levels = meter.restart(0)
                if follower.look(levels.crests, levels.quietest):
                    meter.restart(SETTLING_S)
            gains.append(follower.gain_db)
    return gains
