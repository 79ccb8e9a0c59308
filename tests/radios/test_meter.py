# SPDX-License-Identifier: GPL-3.0-or-later
"""What the meter reads from a dongle's bytes: their crests, and whether one has gone missing."""

import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.sparseais_python import _radios
from support.mock_radios import to_bytes


@pytest.mark.parametrize("amplitude", [0.1, 0.9, 1.5, 6])
def test_a_carrier_s_amplitude_is_read_through_its_clipping(amplitude):
    meter = _radios.SampleMeter(1e6)
    carrier = (amplitude * np.exp(0.123j * np.arange(100_000))).astype(np.complex64)
    meter.take(to_bytes(carrier, 127.5, 128))
    np.testing.assert_allclose(meter.restart(0).crests, [amplitude] * 3, rtol=0.03)


def test_clicks_are_no_crest():
    noise = np.random.default_rng(1).normal(0, 0.02, 200_000).astype(np.float32)
    noise[::5000] = 1
    meter = _radios.SampleMeter(1e6)
    meter.take(to_bytes(noise, 127.5, 128))
    assert meter.restart(0).crests.max() < 0.1


@pytest.mark.parametrize(
    ("rate", "center", "skew", "seconds"),
    [(288e3, 162e6, 0, 0.5), (1536e3, 162e6, 0.05, 2), (288e3, 161.975e6, 0, 6)],
)
def test_ships_show_a_lost_byte_and_nothing_else_looks_like_one(rate, center, skew, seconds):
    scene = {"sample_rate": rate, "center_freq": center, "tuner_error_hz": 700, "load": 0.3}
    samples = sparseais.simulate(seconds=2, ebn0_db=15, ebn0_span_db=20, **scene).samples
    samples.imag += skew * samples.real
    raw = to_bytes(samples, 127.4, 120 / np.abs(samples).max())
    meter = _radios.SampleMeter(rate)
    assert not any(meter.take(raw) for _ in range(10))
    assert meter.take(np.tile(raw, 3)[1 : round(2 * rate * seconds)])


def test_a_mended_stream_is_not_mended_back():
    carrier = (0.5 * np.exp(0.5j * np.arange(7000))).astype(np.complex64)
    noise = np.random.default_rng(1).normal(0, 0.02, 600_000).astype(np.float32)
    meter = _radios.SampleMeter(288e3)
    meter.take(to_bytes(carrier, 127.5, 128)[1:-1])
    meter.forget_pairing()
    assert not meter.take(to_bytes(noise, 127.5, 128))
