# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.reproduce.sparse.experiments import Study, spectrum
from gnuradio.sparseais.sparse import load_dictionary, training
from gnuradio.sparseais.sparse.coding import dictionary_for
from support.codes import bursts, write_archive


def test_a_dictionary_from_a_sites_recording_beats_the_shipped_one_there(cli, tmp_path):
    site = {"h": 0.44, "bt": 0.3}
    made = sparseais.simulate(seconds=12, load=1, ebn0_db=35, ships=0, seed=9, **site)
    cli("train", made.save(tmp_path / "site"), "-o", tmp_path / "site.dict", "--atoms", 1024)
    unseen = training.vectors_of(bursts(35, **site), "dictionary")
    own, shipped = (
        training.error_db(dictionary, unseen, "dictionary")
        for dictionary in (load_dictionary(tmp_path / "site.dict"), dictionary_for("dictionary"))
    )
    assert own < shipped - 3


def test_the_seed_rebuilds_the_shipped_paper_dictionary(cli, tmp_path):
    paths = tmp_path / "first.dict", tmp_path / "again.dict"
    for path in paths:
        cli("train", "--mode", "paper", "-o", path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    # Another CPU's rounding may lead to other atoms, but they fit the seed's signals and no others.
    for seed, fits in ((1, True), (2, False)):
        signals = training.vectors_of(training.simulated_bursts("paper", seed), "paper")
        rebuilt, shipped = (
            training.error_db(dictionary, signals, "paper")
            for dictionary in (load_dictionary(paths[0]), dictionary_for("paper"))
        )
        assert rebuilt == pytest.approx(shipped, abs=1) and (shipped < -8) == fits


def test_train_reads_archives_and_says_what_is_wrong(cli, tmp_path):
    archive = write_archive(tmp_path / "a.sqlite", bursts())
    before = archive.read_bytes()
    cli("train", archive, "-o", tmp_path / "a.dict", "--atoms", 50)
    assert load_dictionary(tmp_path / "a.dict").atoms.shape == (50, 16)
    assert "--atoms" in cli("train", archive, "-o", tmp_path / "a.dict", fails=True).stderr
    assert "left alone" in cli("train", archive, "-o", archive, fails=True).stderr
    assert archive.read_bytes() == before


def test_the_papers_values_hold_on_training_signals_only():
    study = Study(trials=3, seed=2)
    assert study.outcome(5, 2).rmse == pytest.approx(0.53, abs=0.04)
    assert study.outcome(50, 2).rmse == pytest.approx(0.25, abs=0.05)
    assert study.outcome(30, 5).rmse == pytest.approx(0.34, abs=0.02)
    chosen = study.outcome()
    assert chosen.ber < 0.1 and chosen.unseen_ber > 0.35 and chosen.unseen_intact == 0


def test_a_smaller_bt_gives_a_narrower_spectrum():
    narrow, wide = (np.interp(1.0, *spectrum(bt, seed=1)) for bt in (0.3, 0.5))
    assert narrow < wide - 8 < -35


def test_reproduce_writes_every_figure(cli, tmp_path):
    done = cli("reproduce", "sparse", "-o", tmp_path, "--trials", 1)
    assert done.stdout == (tmp_path / "tables.md").read_text() and "Unseen" in done.stdout
    for number in (2, 5, 6, 7, 8):
        assert (tmp_path / f"figure-{number}.png").stat().st_size > 10_000
