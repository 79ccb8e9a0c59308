# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.doa import estimate_doa, simulate_snapshots, stochastic_bound
from support.snapshots import circle, rms, turn

APART = (-24.3, 6.1)
CLOSE = (14, 17)


def trials(angles, snr_db, count=500, **scene):
    return np.array([simulate_snapshots(angles, snr_db, seed=n, **scene) for n in range(count)])


def errors(estimates, angles):
    return turn([estimate.angles_deg - angles for estimate in estimates])


def test_the_sign_and_scale_of_angles_and_powers():
    wave = np.exp(-2j * np.pi * 0.4 * np.arange(6) * np.sin(np.radians(37)))
    estimate = estimate_doa(3 * np.outer(wave, np.ones(20)), spacing=0.4)
    assert estimate.angles_deg == pytest.approx([37], abs=1e-4)
    assert estimate.powers == pytest.approx([9], rel=0.01)


def test_the_bound_of_one_source_has_its_closed_form():
    snr, elements, snapshots = 2.0, 8, 40
    phase_variance = 6 * (1 + 1 / (elements * snr)) / (snapshots * snr * elements * 63)
    expected = phase_variance * (np.degrees(1) / (np.pi * np.cos(np.radians(30)))) ** 2
    assert stochastic_bound([30], [[snr]], elements, snapshots) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("angles", "snr_db", "elements", "second_db"),
    [
        (APART, -5, 10, 0),
        (APART, 30, 10, 0),
        (APART, 20, 10, -15),
        ((-25, 76), 10, 10, 0),
        (APART, 10, 4, 0),
        (APART, 0, 32, 0),
    ],
)
def test_errors_reach_the_bound(angles, snr_db, elements, second_db):
    blocks = trials(angles, snr_db, elements=elements, levels_db=(0, second_db))
    covariance = np.diag(10 ** ((snr_db + np.array([0, second_db])) / 10))
    bound = np.sqrt(stochastic_bound(angles, covariance, elements).mean())
    assert rms(errors(estimate_doa(blocks, 2), angles)) < 1.1 * bound


@pytest.mark.parametrize(
    ("snr_db", "correlation", "share"), [(10, 0, 0.99), (0, 0, 0.87), (10, 1, 0.85)]
)
def test_sources_a_quarter_beam_apart_are_told_apart(snr_db, correlation, share):
    estimates = estimate_doa(trials(CLOSE, snr_db, correlation=correlation), 2)
    assert np.mean(np.all(abs(errors(estimates, CLOSE)) < 1.5, axis=1)) >= share


@pytest.mark.parametrize(
    ("angles", "scene"),
    [
        (APART, {}),
        (CLOSE, {}),
        (APART, {"correlation": 1}),
        (APART, {"correlation": 0.7}),
        (APART, {"correlation": 1, "elements": 5}),
        (APART, {"snapshots": 3}),
        (APART, {"gain_error_db": 1, "phase_error_deg": 5, "snapshots": 1000}),
        ((100, 200), {"positions": circle(5, 0.38), "correlation": 1}),
        ((3, 170, 280), {"positions": circle(7, 1.2)}),
        (np.linspace(-60, 60, 9), {}),
    ],
)
def test_standard_errors_hold(angles, scene):
    blocks = trials(angles, 10, 60 if len(angles) > 3 else 300, **scene)
    estimates = estimate_doa(blocks, len(angles), positions=scene.get("positions"))
    scores = errors(estimates, angles) / [estimate.sigmas_deg for estimate in estimates]
    assert 0.8 < rms(scores) < 1.25


@pytest.mark.parametrize(
    ("angles", "snr_db", "scene"),
    [
        (APART, -5, {}),
        (APART, 30, {}),
        (APART, 10, {"correlation": 1}),
        (APART, 50, {"levels_db": (0, -40)}),
        (CLOSE, 10, {}),
        ((20,), 10, {"elements": 2}),
        ((-40, 0, 40), 15, {"elements": 4}),
        ((-55, -30, -10, 5, 25, 50), 10, {}),
    ],
)
def test_the_count_is_right(angles, snr_db, scene):
    estimates = estimate_doa(trials(angles, snr_db, 200, **scene))
    assert np.mean([len(e.angles_deg) == len(angles) for e in estimates]) >= 0.99


@pytest.mark.parametrize(("elements", "snapshots"), [(10, 50), (2, 50), (32, 10), (5, 1)])
def test_noise_holds_no_source(elements, snapshots):
    estimates = estimate_doa(trials((), 0, 2000, elements=elements, snapshots=snapshots))
    assert np.mean([len(estimate.angles_deg) > 0 for estimate in estimates]) <= 0.003


def test_a_real_array(recordings):
    real = np.load(recordings / "array.npz")
    estimates = estimate_doa(real["snapshots"], 1, float(real["spacing"]), sector=(-32, 32))
    found = np.concatenate([estimate.angles_deg for estimate in estimates])
    assert np.median(abs(found - real["true_deg"])) < 2
