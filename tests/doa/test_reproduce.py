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


def test_the_single_trials_do_not_depend_on_how_many_there_are():
    few, many = (Experiments(trials).draw(10) for trials in (20, 250))
    assert np.array_equal(few.blocks, many.blocks[:20]) and len(many.blocks) == 250
    one, other = (Experiments(trials).close_pair["GRDOA"].angles_deg for trials in (1, 20))
    assert one.tolist() == other.tolist() == pytest.approx([13.82, 16.53], abs=0.01)


def test_one_wild_trial_shows_in_the_standard_error():
    trials = Experiments(trials=20).draw(10)
    score = trials.score(lambda _: trials.angles_deg + 10 * (np.arange(20) == 3)[:, None])
    assert (score.mse, score.mse_error) == pytest.approx((5, 5))


@pytest.mark.parametrize("name", ["tables.md", "figure-8.png"])
@pytest.mark.parametrize("paper", ["doa", "sparse"])
def test_a_file_from_elsewhere_is_not_replaced(cli, tmp_path, paper, name):
    (tmp_path / name).write_text("my own")
    assert "left alone" in cli("reproduce", paper, "--output", tmp_path, fails=True).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my own"]


def test_the_command_draws_every_figure_and_sets_our_numbers_beside_the_papers(cli, tmp_path):
    (tmp_path / "tables.md").write_text(
        "## Figures 3 to 5: sources at 14 and 17 degrees, one trial"
    )
    text = cli("reproduce", "doa", "--output", tmp_path, "--trials", 2).stdout
    assert {path.name for path in tmp_path.iterdir()} == {
        "tables.md",
        *(f"figure-{number}.png" for number in range(3, 12)),
    }
    assert (tmp_path / "tables.md").read_text() == text
    (row,) = (line.split("|") for line in text.splitlines() if "GRDOA's estimate" in line)
    assert row[2].strip() == "13.93, 17.64"
    assert [float(angle) for angle in row[3].split(",")] == pytest.approx([14, 17], abs=1)
    assert "24.9" in text and "nan" not in text and " ± " in text
