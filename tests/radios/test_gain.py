# SPDX-License-Identifier: GPL-3.0-or-later
"""A dongle that finds its own gain. benchmarks/gain.py sets it beside every fixed one."""

import re

import numpy as np
import pytest
from gnuradio.sparseais.radios.gain import noise_floor
from support.listening import Listener
from support.mock_radios import MockDevice, MockRtlTcp, to_bytes
from support.mock_tuner import Tuner
from support.sites import SITES, air_at, followed_gains, messages_at

RATE = 240_000


def test_the_noise_floor_leaves_out_a_strong_carrier():
    noise = np.random.default_rng(1).normal(0, 2, 4096).astype(np.float32).view(np.complex64)
    carrier = (100 * np.exp(0.7j * np.arange(2048))).astype(np.complex64)
    assert noise_floor(to_bytes(noise + carrier, 127.5, 1)) == pytest.approx(4, rel=0.15)


@pytest.mark.parametrize(
    ("site", "rivals_db"),
    [("quiet", [44.5, 49.6]), ("noisy", [22.9, 29.7, 36.4]), ("strong transmitter", [33.8, 37.2])],
)
def test_the_gain_found_is_as_good_as_the_best_fixed_ones(site, rivals_db):
    scene, air = air_at(SITES[site], RATE, seconds=3, seed=1)
    gains = followed_gains(Tuner(seed=1), [air] * 4, RATE)
    found, start, *rivals = (
        messages_at(gain, Tuner(seed=1), scene, air) for gain in (gains[-1], gains[0], *rivals_db)
    )
    # So short a scene has a hundred messages, and the noise alone moves a few.
    assert found >= 0.95 * max(rivals) and found > start


def test_it_gives_way_to_a_transmitter_that_comes_on_and_is_slow_to_return():
    (_, quiet), (_, loud) = (air_at(SITES[s], RATE, 2, 1) for s in ("quiet", "strong transmitter"))
    gains = followed_gains(Tuner(seed=1), [quiet] * 8 + [loud] * 15 + [quiet] * 8, RATE)
    assert gains[4 * 15] == 49.6
    assert 33 < gains[4 * 45] == gains[-1] < 38


@pytest.mark.parametrize("kind", [MockRtlTcp, MockDevice])
def test_a_live_dongle_at_a_noisy_site_is_turned_down_and_stays_so_after_a_reset(
    kind, command, mock_environment
):
    with (
        kind(air_gain=3000).start() as radio,
        Listener(command, radio.name, "--rate", "288k", env=mock_environment(radio)) as listener,
    ):
        listener.await_remark("the gain is now")
        gain_db = float(re.search(r"the gain is now (\S+) dB", listener.stderr)[1])
        radio.fail("reset" if kind is MockRtlTcp else "crash")
        listener.await_remark("receiving", times=2)
        listener.hear(radio, seed=1)
        listener.end()
    assert 20 < gain_db == radio.tuner.tenths / 10 < 36
