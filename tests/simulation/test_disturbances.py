# SPDX-License-Identifier: GPL-3.0-or-later
"""Echoes, fading, interferers, gain steps and odd ships, measured without the receiver."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio.sparseais import Interferer, Transmission, gmsk_source, simulate
from gnuradio.sparseais.sparseais_python import _judge
from scipy import special

RATE = 96e3
PAYLOAD = bytes(range(4, 25))


def alone(seconds=2, **settings):
    """An interferer beside channel B, at unit power, and its frequency in Hz."""
    interferer = Interferer(channels="B", ebn0_db=10, **settings)
    sim = simulate(seconds, load=0, noise=False, interferers=[interferer])
    samples = sim.samples / np.sqrt(sim.noise_power * 10 * 9600 / RATE)
    return samples, np.angle(samples[1:] * samples[:-1].conj()) * RATE / (2 * np.pi) - 25e3


@pytest.mark.parametrize(("channel", "carrier_hz"), [("A", -25e3), ("B", 25e3)])
def test_an_echo_is_the_burst_again_at_its_delay_and_phase(channel, carrier_hz):
    def baseband(**echo):
        script = [Transmission(payload=PAYLOAD, channel=channel, **echo)]
        sim = simulate(0.1, script=script, noise=False)
        carrier = np.exp(2j * np.pi * carrier_hz / RATE * np.arange(len(sim.samples)))
        return sim.samples / carrier / np.sqrt(sim.noise_power * 10)

    direct = baseband()
    both = baseband(echo=0.7, echo_delay_us=5e6 / RATE, echo_phase_deg=135)
    assert both == pytest.approx(direct + 0.7 * 1j**1.5 * np.roll(direct, 5), abs=1e-3)


def test_each_ship_keeps_its_echos_delay():
    sent = simulate(3, ships=10, echo=0.5, echo_delay_us=(30, 60)).sent
    delays = {(burst.mmsi, burst.echo_delay_us) for burst in sent}
    assert len(delays) == 10 and all(30 <= delay <= 60 for _, delay in delays)
    assert np.std([burst.echo_phase_deg for burst in sent]) == pytest.approx(104, abs=15)


def test_rayleigh_fading_follows_clarkes_model():
    script = [Transmission(payload=PAYLOAD, toa_s=0.01 + k / 32) for k in range(300)]
    steady, faded = (simulate(10, script=script, noise=False, rayleigh_hz=hz) for hz in (0, 150))
    inside = (960 + 3000 * np.arange(300))[:, None] + np.arange(2000)
    gains = faded.samples[inside] / steady.samples[inside]
    assert np.mean(abs(gains) ** 2) == pytest.approx(1, abs=0.06)
    assert np.mean(abs(gains) ** 2 < 0.1) == pytest.approx(1 - np.exp(-0.1), abs=0.015)
    for lag in (100, 245, 400):
        expected = special.j0(2 * np.pi * 150 * lag / RATE)
        assert np.mean(gains[:, lag:] * gains[:, :-lag].conj()) == pytest.approx(expected, abs=0.06)


def test_slow_fading_is_each_ships_own_and_slow():
    settings = {"sample_rate": 60e3, "noise": False, "slow_fading_db": 4}
    levels = defaultdict(list)
    for burst in simulate(20, ships=300, load=1, **settings).sent:
        levels[burst.mmsi].append(burst.ebn0_db)
    firsts = [own[0] for own in levels.values()]
    assert (np.mean(firsts), np.std(firsts)) == pytest.approx((20, 4), abs=0.6)
    assert 0.1 < np.mean([np.ptp(own) for own in levels.values()]) < 2


def test_each_ships_first_positions_introduce_it():
    sent = simulate(5, ships=5, ebn0_db=2, introductions=3).sent
    assert {(burst.introduction, burst.ebn0_db) for burst in sent} == {(True, 15), (False, 2)}
    introductions = [burst for burst in sent if burst.introduction]
    assert [*Counter(burst.mmsi for burst in introductions).values()] == [3] * 5
    assert {burst.payload[0] >> 2 for burst in introductions} <= {1, 3, 18}


@pytest.mark.parametrize("kind", ["carrier", "voice", "pager"])
def test_an_interferer_has_its_level_and_a_constant_envelope(kind):
    samples, hz = alone(kind=kind, offset_hz=1500, deviation_hz=3000)
    assert abs(abs(samples) - 1).max() < 1e-3
    assert np.mean(hz) == pytest.approx(1500, abs=200)
    assert 2400 < abs(hz - 1500).max() < 3010


def test_a_spur_wobbles_as_asked_without_a_jump():
    _, hz = alone(deviation_hz=300, rate_hz=50)
    turns = np.exp(2j * np.pi * 50 / RATE * np.arange(len(hz)))
    swing = 2 * np.mean(hz / turns)
    assert abs(swing) == pytest.approx(300, abs=1) and abs(hz - (swing * turns).real).max() < 2


def test_voice_is_in_the_band_of_speech_and_pauses():
    _, unbroken = alone(kind="voice", rate_hz=0)
    assert np.std(unbroken) == pytest.approx(5000 / 3, rel=0.15)
    power, hz = abs(np.fft.rfft(unbroken)) ** 2, np.fft.rfftfreq(len(unbroken), 1 / RATE)
    assert power[(hz > 200) & (hz < 3500)].sum() > 0.8 * power.sum()
    loudness = alone(10, kind="voice")[1][1:-958].reshape(-1, 960).std(axis=1)
    assert 0.05 < np.mean(loudness < 100) < 0.5


def test_a_pager_keys_its_bits_and_pauses():
    samples, hz = alone(kind="pager", on_s=0.1, off_s=0.15)
    keyed = (abs(samples[1:]) > 0.5) & (abs(samples[:-1]) > 0.5)
    assert np.mean(keyed) == pytest.approx(0.4, abs=0.01)
    assert np.median(abs(hz[keyed])) == pytest.approx(4500, rel=0.05)
    # Half of the bits differ from the one before.
    assert np.count_nonzero(np.diff(hz[keyed] > 0)) == pytest.approx(0.8 * 1200 / 2, rel=0.15)


def test_gain_steps_move_ships_and_noise_together():
    steady, stepped = (simulate(5, gain_step_db=db, gain_steps_per_s=40) for db in (0, 20))
    gains = np.round(abs(stepped.samples / steady.samples), 3)
    assert np.unique(gains) == pytest.approx([0.1, 1])
    assert np.count_nonzero(np.diff(gains)) == pytest.approx(200, abs=45)


def test_odd_ships_break_the_standard_every_time_and_others_never():
    costs = defaultdict(set)
    types = [1, 3, 4, 5, 8, 18, 21, 24, 27]
    for burst in simulate(10, ships=20, odd_ships=0.25, load=1, message_types=types).sent:
        costs[burst.mmsi].add(_judge(burst.payload)[2] > 0)
    assert Counter(map(frozenset, costs.values())) == {frozenset([1]): 5, frozenset([0]): 15}


def test_the_blocks_level_can_change_over_the_same_noise():
    graph, source, sink = gr.top_block(), gmsk_source(seconds=1, ebn0_db=12), blocks.vector_sink_c()
    source.set_ebn0_db(6)
    graph.connect(source, sink)
    graph.run()
    assert np.allclose(sink.data(), simulate(1, ebn0_db=6).samples, atol=1e-6)
    with pytest.raises(ValueError, match="ebn0_db"):
        source.set_ebn0_db(float("nan"))
