# SPDX-License-Identifier: GPL-3.0-or-later
import json
from dataclasses import replace

import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.locate import Fix
from gnuradio.sparseais.station import Station
from support.codes import bursts, write_archive
from support.harbour_array import CIRCLE, Outcome
from support.snapshots import rms


@pytest.fixture(scope="module")
def harbour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbour")
    scene = sparseais.simulate(
        6, antennas=CIRCLE, ships=40, liars=0.1, collisions=0.1, phase_error_deg=180, fading=0.3
    )
    return scene, scene.save(folder / "scene"), folder / "scene.station.toml"


def score(scene, done):
    """Of the JSON lines that have a ship."""
    lines = [line for line in map(json.loads, done.stdout.splitlines()) if line["mmsi"]]
    sent = [
        min(
            (one for one in scene.sent if one.mmsi == line["mmsi"]),
            key=lambda one: abs(one.toa_s - line["toa_s"]),
        )
        for line in lines
    ]
    names = ("bearing_deg", "bearing_sigma_deg", "position_check")
    return Outcome(sent, [Fix(*(line[name] for name in names)) for line in lines])


def test_decode_locates_and_the_archive_does_it_again_with_hindsight(cli, harbour, tmp_path):
    scene, recording, station = harbour
    archive = tmp_path / "log.sqlite"
    live = score(
        scene, cli("decode", recording, "--station", station, "--json", "--archive", archive)
    )
    later = score(scene, cli("bearings", archive))
    assert 0.9 < live.with_bearing < later.with_bearing
    for outcome in (live, later):
        assert rms(outcome.errors) < 0.2
        assert outcome.caught > 0.8 and outcome.accused == 0

    ship = scene.sent[0].mmsi
    one = score(scene, cli("bearings", archive, "--mmsi", ship))
    assert {sent.mmsi for sent in one.sent} == {ship} and one.with_bearing == 1
    few = score(scene, cli("bearings", archive, "--since", 3, "--until", 3.1))
    assert few.fixes == [
        fix for sent, fix in zip(later.sent, later.fixes, strict=True) if 3 <= sent.toa_s < 3.1
    ]
    assert few.with_bearing == 1


def test_a_mended_station_file_recovers_the_bearings(cli, harbour, tmp_path):
    scene, recording, station = harbour
    archive, wrong = tmp_path / "log.sqlite", tmp_path / "wrong.toml"
    swapped = np.array(CIRCLE)[[0, 1, 3, 2, 4]].tolist()
    replace(Station.load(station), positions=swapped).save(wrong)
    first = cli("decode", recording, "--station", wrong, "--json", "--archive", archive)
    assert "antennas 2 and 3 seem to be swapped" in first.stderr
    assert score(scene, first).with_bearing == 0
    assert score(scene, cli("bearings", archive, "--station", station)).with_bearing > 0.98


def test_bearings_says_what_it_lacks(cli, harbour, tmp_path):
    _, recording, station = harbour
    archive, other = tmp_path / "log.sqlite", tmp_path / "other.toml"
    cli("decode", recording, "--archive", archive)
    assert "pass --station" in cli("bearings", archive, fails=True).stderr
    assert "not an archive" in cli("bearings", station, fails=True).stderr
    replace(Station.load(station), positions=CIRCLE[:4]).save(other)
    assert "5 antennas" in cli("bearings", archive, "--station", other, fails=True).stderr
    single = write_archive(tmp_path / "single.sqlite", bursts()[:2])
    assert "from an array" in cli("bearings", single, "--station", station, fails=True).stderr
