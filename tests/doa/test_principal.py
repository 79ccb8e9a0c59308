# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.sparseais_python import principal_response

RESPONSE = np.array([0.5j, 2, -1, 1 - 1j])


def heard(seed, noise_power=0.5):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(4, 500, 2)) @ [1, 1j] * np.sqrt(noise_power / 2)
    return np.outer(RESPONSE, np.exp(2j * np.pi * rng.random(500))) + noise


def test_it_gives_each_antennas_amplitude_real_at_the_loudest():
    assert principal_response(heard(1, 1e-6), 0)[0] == pytest.approx(RESPONSE, abs=1e-3)


def test_the_variance_is_that_of_the_errors():
    responses, variances = zip(*(principal_response(heard(n), 0) for n in range(200)), strict=True)
    direction = RESPONSE / np.linalg.norm(RESPONSE)
    across = responses - np.outer(responses @ direction.conj(), direction)
    assert np.sum(abs(across) ** 2) / (200 * 3) == pytest.approx(np.mean(variances), rel=0.15)


@pytest.mark.parametrize("samples", [np.zeros((3, 9)), np.zeros((3, 0)), np.full((3, 9), np.nan)])
def test_samples_without_a_signal_give_zeros(samples):
    response, variance = principal_response(samples, 1)
    assert response.tolist() == [0, 0, 0] and variance == 0
