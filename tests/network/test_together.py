# SPDX-License-Identifier: GPL-3.0-or-later
"""Stations keep faint bursts, and a hub adds them up."""

import math

import numpy as np
import pytest
from gnuradio import sparseais
from support.network import ONE_CHANNEL, bursts_of, faint_network, hearings_of, merged, tally


def test_four_stations_hear_what_none_does():
    network = faint_network(4, 1.5, seconds=25)
    messages = merged(hearings_of(network))
    found, wrong = tally(network.sent, messages)
    assert found > 0.8 and wrong == 0
    alone = [message for message in messages if not message.combined]
    assert tally(network.sent, alone)[0] < 0.25


def test_a_station_keeps_bursts_at_0_db_and_nothing_else():
    scene = faint_network(2, 0, seconds=25).scenes["station-0"]
    bursts = bursts_of(scene)
    sent_s, kept_s = (np.array([b.toa_s for b in some]) for some in (scene.script, bursts))
    near = abs(sent_s[:, None] - kept_s) < 2e-3
    assert near.any(axis=1)[sent_s > 10].mean() > 0.85
    assert (~near.any(axis=0)).mean() < 0.03 and near.sum(axis=1).max() == 1


@pytest.mark.parametrize("kind", ["voice", "pager", "carrier"])
def test_a_faint_interferer_is_not_kept(kind):
    keyed = {"kind": kind, "ebn0_db": 2, "on_s": 0.3, "off_s": 0.7}
    scene = sparseais.simulate(20, load=0.03, interferers=[keyed], **ONE_CHANNEL)
    bursts = sparseais.receive(scene.samples, 48e3, 161.975e6)
    # It is on the air in 225 slots.
    assert sum(not burst.crc_ok for burst in bursts) < 25


def copies_of(burst, count, ebn0_db, rng):
    """Each is misplaced by up to 4 bits and 500 Hz, and its station is wrong by 50 Hz more."""
    clean = sparseais.modulate(burst.symbols)
    copies = []
    for _ in range(count):
        copy = sparseais.Burst()
        late, hz = rng.integers(-16, 17), rng.uniform(-500, 500)
        turns = rng.random() - hz * np.arange(len(clean)) / copy.sample_rate
        copy.noise_power, copy.snr_db = 4 / 10 ** (ebn0_db / 10), ebn0_db
        spectrum = np.fft.fft(rng.normal(size=(len(clean), 2)) @ [1, 1j])
        spectrum[abs(np.fft.fftfreq(len(clean), 1 / copy.sample_rate)) > 6e3] = 0
        noise = np.fft.ifft(spectrum) * math.sqrt(copy.noise_power / 2)
        copy.samples = np.roll(clean, -late) * np.exp(2j * np.pi * turns) + noise
        copy.toa_s, copy.freq_offset_hz = 1 + late / copy.sample_rate, hz + rng.uniform(-50, 50)
        copies.append(copy)
    return copies


def test_the_kernel_finds_each_copy_s_delay_and_leaves_out_another_ship():
    rng = np.random.default_rng(1)
    sent = sparseais.simulate(2, message_types=[1], ships=0).sent[:21]
    right = 0
    for burst in sent[1:]:
        copies = copies_of(burst, 5, 2, rng) + copies_of(sent[0], 1, 2.5, rng)
        if found := sparseais.BurstCombiner().combine(copies):
            assert found[0].payload == burst.payload
            assert abs(found[0].toa_s - 1) < 1e-3
            right += sorted(found[1]) == [0, 1, 2, 3, 4]
    assert right >= 16


@pytest.mark.parametrize("key", ["toa_s", "freq_offset_hz", "snr_db", "noise_power", "h", "bt"])
def test_a_copy_with_a_wild_measurement_spoils_no_other(key):
    rng = np.random.default_rng(2)
    burst = sparseais.simulate(1, message_types=[1]).sent[0]
    for value in (math.nan, math.inf, -1e30, 1e30):
        copies = copies_of(burst, 4, 5, rng)
        setattr(copies[0], key, value)
        assert sparseais.BurstCombiner().combine(copies)[0].payload == burst.payload
