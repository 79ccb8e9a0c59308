# SPDX-License-Identifier: GPL-3.0-or-later
import json
import subprocess

import numpy as np
import pytest
import sigmf
from gnuradio.sparseais import Interferer, NmeaWriter, simulate
from gnuradio.sparseais.simulation import line
from gnuradio.sparseais.station import Station


def test_writes_a_valid_recording_with_its_truth_and_station(cli, tmp_path):
    cli("simulate", tmp_path / "a.b", "--seconds", 1.5, "--array", "line:3:0.9", "--liars", 0.5)
    expected = simulate(1.5, antennas=line(3, 0.9), sector_deg=(-60, 60), liars=0.5)
    recording = sigmf.fromfile(str(tmp_path / "a.b.sigmf-meta"))
    recording.validate()
    assert np.array_equal(recording.read_samples().T, expected.samples)
    assert expected.score((tmp_path / "a.b.truth.nmea").read_text()).share == 1
    truth = map(json.loads, (tmp_path / "a.b.truth.jsonl").read_text().splitlines())
    assert [burst["liar"] for burst in truth] == [burst.liar for burst in expected.sent]
    station = Station.load(tmp_path / "a.b.station.toml")
    assert (station.positions, station.facing) == (((0, 0), (0.9, 0), (1.8, 0)), 0)


@pytest.mark.parametrize(
    ("format", "kind", "zero", "scale"),
    [("cu8", "u1", 127.5, 127.5), ("cs8", "i1", 0, 127), ("cs16", "<i2", 0, 32767)],
)
def test_integer_formats_round_to_the_nearest(tmp_path, format, kind, zero, scale):
    sim = simulate(0.2)
    parts = np.fromfile(sim.save(tmp_path / "x", format).with_suffix(".sigmf-data"), kind)
    assert abs(parts - zero - scale * sim.samples.view(np.float32)).max() < 0.501


def test_streams_to_stdout(command):
    options = ["--interferer", "voice, ebn0-db=15,channels=A", "--interferer", "pager"]
    data = subprocess.check_output([*command, "simulate", "-", "--seconds", "1", *options])
    interferers = [Interferer(kind="voice", ebn0_db=15, channels="A"), Interferer(kind="pager")]
    assert data == simulate(1, interferers=interferers).samples.tobytes()


def test_replaces_a_simulation_but_never_a_recording(tmp_path):
    sim = simulate(0.1)
    assert sim.save(tmp_path / "x") == sim.save(tmp_path / "x.sigmf-meta")
    (tmp_path / "real.sigmf-data").write_bytes(b"precious")
    with pytest.raises(ValueError, match="exists"):
        sim.save(tmp_path / "real")
    assert (tmp_path / "real.sigmf-data").read_bytes() == b"precious"


@pytest.mark.parametrize(
    "options",
    [
        ("--array", "square:4:1"),
        ("--load", 2),
        ("--load", 1, "--schedule", "standard"),
        ("--interferer", "voice,15"),
        ("--seed", -1),
        ("--seconds", 1e8, "--rate", "9M"),
        ("--messages", __file__),
    ],
)
def test_a_wrong_option_gets_one_line_and_no_files(cli, tmp_path, options):
    done = cli("simulate", tmp_path / "x", *options, fails=True)
    assert len(done.stderr.splitlines()) == 1
    assert options[0][2:] in done.stderr or "AIVDM" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_messages_saved_on_windows(cli, tmp_path, encoding):
    (sentence,) = NmeaWriter().sentences(bytes(range(4, 25)))
    log = f"# Tórshavn\n{sentence}\n"
    (tmp_path / "log").write_text(log, encoding=encoding, newline="\r\n")
    cli("simulate", tmp_path / "x", "--messages", tmp_path / "log")
    assert (tmp_path / "x.truth.nmea").read_text() == log.partition("\n")[2]
