# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.doa import estimate_doa, simulate_snapshots
from gnuradio.sparseais.doa.simulation import line_steering
from support.snapshots import rms

# The paper's section 4.1.
CLOSE = simulate_snapshots((14, 17), 10)
SETTINGS = {"method": "paper", "grid_deg": 8, "least_fission_deg": 1, "history": True}


def test_the_first_iteration_follows_the_equations_as_printed():
    block = CLOSE / np.sqrt(np.mean(abs(CLOSE.astype(complex)) ** 2))
    grid = np.arange(-90, 91, 8.0)
    vectors = line_steering(grid, 10)
    sigma = np.linalg.inv(vectors.conj().T @ vectors + np.eye(len(grid)))
    mu = sigma @ vectors.conj().T @ block
    power = np.mean(abs(mu) ** 2, axis=1)
    moved = grid.copy()
    for i in np.argsort(power)[-2:]:
        others = np.arange(len(grid)) != i
        rest = block - vectors[:, others] @ mu[others]
        phi = 50 * (power[i] + sigma[i, i].real)
        pull = 50 * vectors[:, others] @ sigma[others, i] - rest @ mu[i].conj()
        roots = np.roots([45 * phi, *(np.arange(1, 10) * pull[1:])])
        root = roots[np.argmin(abs(abs(roots) - 1))]
        moved[i] = np.degrees(np.arcsin(-np.angle(root) / np.pi))

    first = estimate_doa(block, 2, **SETTINGS).history[0]
    assert first.spectrum == pytest.approx(power, rel=1e-4)
    assert first.grid_deg == pytest.approx(moved, abs=1e-4)
    assert not np.allclose(moved, grid, atol=0.01)


def test_the_grid_splits_three_times_and_is_selected_after_eight_iterations():
    history = estimate_doa(CLOSE, 2, **SETTINGS).history
    assert [len(step.grid_deg) for step in history if not step.fine] == [23, 24, 25] + [26] * 5
    assert 9 <= len(history[-1].grid_deg) <= 15


def test_fission_splits_two_sources_in_one_interval_where_rsbl_cannot():
    blocks = np.array([simulate_snapshots((14, 17), 10, seed=n) for n in range(40)])

    def split(method):
        estimates = estimate_doa(blocks, 2, method=method, grid_deg=8, least_fission_deg=1)
        return np.mean([np.allclose(e.angles_deg, (14, 17), atol=1.5) for e in estimates])

    assert split("paper") > 0.8
    assert split("rsbl") < 0.2


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("paper", {}),
        ("paper", {"carry_alpha": False}),
        ("rsbl", {"grid_deg": 4}),
        ("gedoa", {"grid_deg": 20}),
        ("ogsbi", {"grid_deg": 2}),
    ],
)
@pytest.mark.parametrize("sources", [2, None])
def test_each_method_finds_sources_off_its_grid(method, options, sources):
    blocks = np.array([simulate_snapshots((-24.9, 5.1), 10, seed=n) for n in range(20)])
    estimates = estimate_doa(blocks, sources, method=method, **options)
    assert rms([estimate.angles_deg - (-24.9, 5.1) for estimate in estimates]) < 0.4


def test_the_stop_criteria_are_settable():
    def fine_iterations(**options):
        return sum(step.fine for step in estimate_doa(CLOSE, 2, **SETTINGS, **options).history)

    assert fine_iterations(tolerance=0, max_iterations=17) == 17
    assert fine_iterations(tolerance=1e-2) < fine_iterations() < fine_iterations(tolerance=1e-4)
