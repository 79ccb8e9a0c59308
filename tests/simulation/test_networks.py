# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.outputs.fields import message_fields
from gnuradio.sparseais.ships.geodesy import distance_m
from gnuradio.sparseais.simulation import simulate_network
from gnuradio.sparseais.station import Station


def test_each_station_hears_by_its_distance_and_its_crystal():
    network = simulate_network(3, 15e3, slope_db=20, seconds=3, message_types=[1])
    claims = [message_fields(burst.payload) for burst in network.sent]
    claimed = [(claim["lat"], claim["lon"]) for claim in claims]
    assert max(map(distance_m, claimed, network.places)) < 30
    sent_s = np.array([burst.toa_s - burst.range_m / 3e8 for burst in network.sent])
    for name, scene in network.scenes.items():
        ranges_m = np.array([distance_m(p, (scene.latitude, scene.longitude)) for p in claimed])
        heard_s = np.array([burst.toa_s for burst in scene.script]) - ranges_m / 3e8
        rate, start_s = np.polyfit(sent_s, heard_s, 1)
        assert 1e6 * (rate - 1) == pytest.approx(network.crystal_ppm[name], abs=0.3)
        assert abs(heard_s - rate * sent_s - start_s).max() < 1e-6
        first = scene.script[0]
        assert first.freq_offset_hz == pytest.approx(-162 * network.crystal_ppm[name], abs=2)
        assert first.ebn0_db == pytest.approx(20 - 20 * np.log10(ranges_m[0] / 15e3), abs=0.1)


def test_the_command_writes_a_recording_for_each(cli, tmp_path):
    cli("simulate", tmp_path / "coast", "--stations", "2", "--seconds", "0.5")
    names = [Station.load(path).name for path in sorted(tmp_path.glob("coast-?.station.toml"))]
    assert names == ["station-0", "station-1"]
    assert "2 to 64" in cli("simulate", tmp_path / "x", "--stations", "1", fails=True).stderr
    assert "--stations" in cli("simulate", tmp_path / "x", "--ring-m", "1", fails=True).stderr
