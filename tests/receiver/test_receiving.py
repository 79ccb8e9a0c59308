# SPDX-License-Identifier: GPL-3.0-or-later
"""What the receiver hears of one burst at a time."""

import numpy as np
import pytest
from gnuradio import sparseais
from hypothesis import given
from hypothesis import strategies as st

RATE = 96e3
REAL_SHIPS = {"h_spread": 0.05, "bt_spread": 0.1, "carrier_spread_hz": 500, "clock_spread_ppm": 50}


def hear(**scene):
    scene = {"sample_rate": RATE, "center_freq": 162e6, "ships": 0} | scene
    sim = sparseais.simulate(**scene)
    return sim, sparseais.receive(sim.samples, scene["sample_rate"], scene["center_freq"])


def paired(sim, bursts):
    sent = {(each.channel, each.payload): each for each in sim.sent}
    return [(sent[burst.channel, burst.payload], burst) for burst in bursts if burst.crc_ok]


def test_real_recording(recordings):
    samples = np.fromfile(recordings / "boston.sigmf-data", np.complex64)
    bursts = sparseais.receive(samples, 230_400, 162.025e6)
    writer = sparseais.NmeaWriter()
    assert [writer.sentences(b.payload, b.channel)[0].split(",")[4:6] for b in bursts] == [
        ["B", "15MtCG0000rrei<H@:j:i5en00RP"],
        ["A", "15NO=ndP01JrjhfH@0qIaOv00D0i"],
        ["B", "15NO=g?P00JrjphH@1407Owl0D0J"],
    ]


@pytest.mark.parametrize(
    ("scene", "least"),
    [
        ({"ebn0_db": 6}, 0.88),
        ({"ebn0_db": 6.5, **REAL_SHIPS}, 0.9),
        ({"ebn0_db": 8.5, "fading": 0.3, **REAL_SHIPS}, 0.9),
        ({"ebn0_db": 8.5, "wander_rad": 0.3, **REAL_SHIPS}, 0.9),
        ({"ebn0_db": 20, "wander_rad": 1.2, **REAL_SHIPS}, 0.8),
        ({"ebn0_db": 15, "h": 0.7}, 0.98),
        ({"ebn0_db": 7, "tuner_error_hz": -9720}, 0.9),
        ({"ebn0_db": 7, "tuner_error_hz": 9720}, 0.9),
        ({"ebn0_db": 9, "message_types": [8], **REAL_SHIPS}, 0.9),
        ({"ebn0_db": 15, "ebn0_span_db": 35, "load": 1, **REAL_SHIPS}, 1),
        ({"noise": False}, 1),
    ],
)
def test_sensitivity(scene, least):
    sim, bursts = hear(seconds=12, **scene)
    result = sim.score(bursts)
    assert (result.false, result.repeated) == (0, 0)
    assert result.share >= least


@pytest.mark.parametrize(
    ("rate", "centre"),
    [
        (24e3, 161.975e6),
        (31_250, 162.027e6),
        (48e3, 162.025e6),
        (62_500, 162e6),
        (123_457, 161.99e6),
        (288e3, 162.1e6),
        (1.536e6, 162e6),
        (2.4e6, 161e6),
        (10e6, 166e6),
    ],
)
def test_any_rate_and_centre(rate, centre):
    sim, bursts = hear(seconds=0.5, sample_rate=rate, center_freq=centre, ebn0_db=20, load=1)
    assert len(bursts) == len(sim.sent) > 8
    errors = [burst.toa_s - sent.toa_s for sent, burst in paired(sim, bursts)]
    assert len(errors) == len(sim.sent)
    assert np.abs(errors).max() < 2e-6


def test_estimates():
    sim, bursts = hear(seconds=6, ebn0_db=20, h_spread=0.05, bt_spread=0.1, carrier_spread_hz=900)
    pairs = paired(sim, bursts)

    def rms(name, sent_name=None):
        return np.sqrt(
            np.mean([(getattr(b, name) - getattr(s, sent_name or name)) ** 2 for s, b in pairs])
        )

    assert rms("toa_s") < 520e-9
    assert rms("freq_offset_hz") < 1
    assert rms("h") < 0.002
    assert rms("bt") < 0.03
    assert rms("snr_db", "ebn0_db") < 0.6


def test_samples_are_aligned_and_centred():
    _, bursts = hear(seconds=1, ebn0_db=40, carrier_spread_hz=500, tuner_error_hz=4000)
    assert bursts
    for burst in bursts:
        clean = sparseais.modulate(burst.symbols, burst.h, burst.bt)[48:-32]
        heard = burst.samples[48:-32]
        assert abs(np.vdot(clean, heard)) > 0.995 * np.linalg.norm(clean) * np.linalg.norm(heard)
        assert abs(burst.response[0]) == pytest.approx(np.mean(abs(heard)), rel=0.02)


def by_hand(symbols, noise=0.02, before=300, after=300, seed=0):
    """At the rate of a Burst's samples."""
    samples = np.pad(sparseais.modulate(symbols)[48:-32], (before, after))
    parts = np.random.default_rng(seed).normal(0, noise, (len(samples), 2))
    return samples + parts @ [1, 1j]


def heard_on_a(samples):
    return sparseais.receive(samples, 38_400, 161.975e6)


@given(
    body=st.binary(min_size=7, max_size=120),
    first_symbol=st.sampled_from([1, -1]),
    first_training_bit=st.sampled_from([0, 1]),
    before=st.integers(0, 700),
    after=st.integers(0, 700),
    scale=st.sampled_from([1e-9, 1, 32768, 2e9]),
)
def test_any_frame_anywhere(body, first_symbol, first_training_bit, before, after, scale):
    payload = bytes([8 << 2, 1]) + body
    symbols = sparseais.frame_symbols(payload, first_symbol, first_training_bit)
    (burst,) = heard_on_a(scale * by_hand(symbols, before=before, after=after))
    assert burst.payload == payload
    assert list(burst.symbols) == list(symbols)
    assert burst.toa_s == pytest.approx(before / 38_400, abs=3e-6)


def test_a_burst_that_fails_the_crc_still_comes_out():
    symbols = sparseais.frame_symbols(
        sparseais.simulate(seconds=1, message_types=[1]).sent[0].payload
    )
    symbols[100:103] *= -1
    (burst,) = heard_on_a(by_hand(symbols))
    assert (burst.crc_ok, burst.payload, burst.mmsi) == (False, b"", None)
    assert burst.toa_s == pytest.approx(300 / 38_400, abs=2e-6)
    assert len(burst.samples) == 4 * (len(symbols) + 20)


def test_noise_gives_nothing():
    assert hear(seconds=30, load=0)[1] == []


def test_weak_bursts_give_no_false_message():
    sim, bursts = hear(seconds=30, load=1, ebn0_db=2, ebn0_span_db=4, **REAL_SHIPS)
    assert sim.score(bursts).false == 0
    assert sum(not burst.crc_ok for burst in bursts) > 500


@pytest.mark.parametrize("tuner_error_hz", [0, -9000])
def test_beside_a_far_stronger_neighbour(tuner_error_hz):
    rate = 288e3
    scene = {"ebn0_db": 12, "tuner_error_hz": tuner_error_hz, "ships": 0}
    sim = sparseais.simulate(seconds=4, sample_rate=rate, **scene)
    t = np.arange(len(sim.samples)) / rate
    level = np.sqrt(sim.noise_power * 9600 / rate * 10 ** ((12 + 70) / 10))
    phase = 2 * np.pi * tuner_error_hz * t + 3 * np.sin(2 * np.pi * 900 * t)
    # It comes on once the receiver has heard a few ships.
    neighbour = level * np.exp(1j * phase) * np.clip((t - 1) * 100, 0, 1)
    assert sim.score(sparseais.receive(sim.samples + neighbour, rate)).share == 1


@pytest.mark.parametrize("scene", [{"load": 0.3}, {"load": 1}, {"collisions": 1}])
def test_a_mirror_image_is_not_a_message(scene):
    sim = sparseais.simulate(seconds=5, ships=0, ebn0_db=20, ebn0_span_db=30, **scene, **REAL_SHIPS)
    result = sim.score(sparseais.receive(sim.samples + 0.02 * sim.samples.conj(), RATE))
    assert (result.false, result.repeated) == (0, 0)
    assert result.share > 0.85


def test_a_mirror_image_is_taken_out():
    sim = sparseais.simulate(
        seconds=6, ships=0, load=0.8, ebn0_db=12, ebn0_span_db=30, **REAL_SHIPS
    )
    bursts = sparseais.receive(sim.samples + (0.04 + 0.05j) * sim.samples.conj(), RATE)
    later = {each.payload for each in sim.sent if each.toa_s > 2}
    assert later <= {burst.payload for burst in bursts}
    assert not any(burst.collided for burst in bursts if burst.toa_s > 2)


def test_the_filters_open_again_after_a_silence():
    first = sparseais.simulate(seconds=1, tuner_error_hz=8000)
    silence = sparseais.simulate(seconds=11, load=0)
    second = sparseais.simulate(seconds=1, tuner_error_hz=-8000, seed=2)
    bursts = sparseais.receive(np.r_[first.samples, silence.samples, second.samples], RATE)
    assert second.score([burst for burst in bursts if burst.toa_s > 2]).share == 1


def test_a_dc_spike_on_the_channel():
    sim = sparseais.simulate(seconds=3, sample_rate=250e3, center_freq=162.025e6, ebn0_db=10)
    spike = 10 * np.sqrt(sim.noise_power)
    assert sim.score(sparseais.receive(sim.samples + spike, 250e3, 162.025e6)).share == 1


@pytest.mark.parametrize(("hz", "settling_bits"), [(1000, 20), (-1000, 20), (1200, 50)])
def test_a_transmitter_that_is_still_settling(hz, settling_bits):
    sim = sparseais.simulate(seconds=6, channels="A", ebn0_db=20, message_types=[1], **REAL_SHIPS)
    samples = sim.samples.copy()
    bits = np.arange(-80, 2400) / 10
    phase = -2 * np.pi * hz * settling_bits / 9600 * np.exp(-bits / settling_bits)
    for sent in sim.sent:
        burst = samples[max(0, round(sent.toa_s * RATE) - 80) :][: len(bits)]
        burst *= np.exp(1j * phase[: len(burst)])
    result = sim.score(sparseais.receive(samples, RATE))
    assert (result.false, result.repeated) == (0, 0) and result.share > 0.93


def test_a_gain_control_that_jumps():
    sim = sparseais.simulate(seconds=6, ebn0_db=20, **REAL_SHIPS)
    gains = np.random.default_rng(1).choice([0.25, 0.5, 1, 2], 120)
    result = sim.score(sparseais.receive(sim.samples * gains.repeat(4800), RATE))
    assert (result.false, result.repeated) == (0, 0) and result.share > 0.97


def test_hard_clipping():
    sim = sparseais.simulate(seconds=3, sample_rate=288e3, ebn0_db=40, channels="A")
    limit = abs(sim.samples).max() / 8
    clipped = sim.samples.view(np.float32).clip(-limit, limit).view(np.complex64)
    result = sim.score(sparseais.receive(clipped, 288e3))
    assert (result.share, result.false) == (1, 0)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30, 9e14])
def test_a_bad_sample_costs_at_most_its_own_bursts(value):
    sim = sparseais.simulate(seconds=2, ships=0, load=1, ebn0_db=12, message_types=[1])
    spoilt = sim.samples.copy()
    spoilt[int((sim.sent[20].toa_s + 0.01) * RATE)] = value
    bursts = sparseais.receive(spoilt, RATE)
    assert sim.score(bursts).found >= len(sim.sent) - 2
    assert all(np.isfinite(b.samples).all() and np.isfinite(b.snr_db) for b in bursts)


def test_levels_stay_right_after_a_dropout():
    sim = sparseais.simulate(seconds=3, ships=0, ebn0_db=25)
    samples = sim.samples.copy()
    samples[48_000:53_000] = 0
    later = [b.snr_db for b in sparseais.receive(samples, RATE) if b.toa_s > 0.7]
    assert np.abs(np.subtract(later, 25)).max() < 1.5


def test_levels_are_finite_over_no_noise_at_all():
    payload = bytes([8 << 2, 1]) + bytes(19)
    loud = 1e13 * by_hand(sparseais.frame_symbols(payload), noise=0)
    quiet = np.random.default_rng(0).normal(0, 1e-18, 8000)
    (burst,) = heard_on_a(np.r_[quiet, loud])
    assert burst.payload == payload
    assert np.isfinite(burst.snr_db)


def test_redemodulate():
    _, bursts = hear(seconds=1, ebn0_db=12, tuner_error_hz=3000)
    assert bursts
    for burst in bursts:
        (again,) = sparseais.redemodulate(burst)
        assert again.payload == burst.payload
        assert again.toa_s == pytest.approx(burst.toa_s, abs=1e-6)
        assert again.freq_offset_hz == pytest.approx(burst.freq_offset_hz, abs=3)
    assert [again.crc_ok for again in sparseais.redemodulate(sparseais.Burst())] == [False]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.zeros(9, complex), 23e3, 162.025e6), "sample rate"),
        ((np.zeros(9, complex), 1e9), "sample rate"),
        ((np.zeros(9, complex), np.nan), "sample rate"),
        ((np.zeros(9, complex), 48e3), "no AIS channel"),
        ((np.zeros(9, complex), RATE, np.nan), "no AIS channel"),
        ((np.zeros((17, 9), complex), RATE), "antennas"),
        ((np.zeros((0, 9), complex), RATE), "antennas"),
        ((np.zeros(9), RATE), "complex"),
        ((np.zeros((2, 2, 2), complex), RATE), "vector"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(ValueError, match=words):
        sparseais.receive(*arguments)
