# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.doa import simulate_snapshots
from gnuradio.sparseais.reproduce.doa.experiments import Experiments, kernel
from gnuradio.sparseais.reproduce.doa.peers import l1_svd, root_music

BLOCKS = np.array([simulate_snapshots((-24.3, 5.8), 20, seed=n) for n in range(5)])


def test_root_music_finds_the_sources():
    assert root_music(BLOCKS, 2) == pytest.approx(np.tile((-24.3, 5.8), (5, 1)), abs=0.1)


def test_l1_svd_finds_the_nearest_grid_points():
    assert l1_svd(BLOCKS, 2, noise_power=0.01).tolist() == [[-24, 6]] * 5


def test_ogsbi_suffers_from_a_coarse_grid_and_grdoa_does_not():
    trials = Experiments(trials=40).draw(10)

    def growth(method):
        fine, coarse = (trials.score(kernel(method, grid_deg=r)).mse for r in (4, 10))
        return coarse / fine

    assert growth("ogsbi") > 3
    assert growth("paper") < 1.5


def test_the_command_draws_every_figure_and_sets_our_numbers_beside_the_papers(cli, tmp_path):
    text = cli("reproduce", "doa", "--output", tmp_path, "--trials", 2).stdout
    assert {path.name for path in tmp_path.iterdir()} == {
        "tables.md",
        *(f"figure-{number}.png" for number in range(3, 12)),
    }
    assert (tmp_path / "tables.md").read_text() == text
    (row,) = (line.split("|") for line in text.splitlines() if "GRDOA's estimate" in line)
    assert row[2].strip() == "13.93, 17.64"
    assert [float(angle) for angle in row[3].split(",")] == pytest.approx([14, 17], abs=1)
    assert "24.9" in text and "nan" not in text
