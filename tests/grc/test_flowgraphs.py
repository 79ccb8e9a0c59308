# SPDX-License-Identifier: GPL-3.0-or-later
"""Every shipped flowgraph compiles and runs, on a mock if it needs a radio."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest
import yaml
from gnuradio import sparseais
from gnuradio.sparseais.archive import Archive, Selection
from support.lines import free_port
from support.listening import Process, clean_scene, few_ships, wait_until
from support.mock_radios import MockDevice, MockHeimdall

ROOT = Path(__file__).parents[2]
FLOWGRAPHS = {path.stem: path for path in sorted(ROOT.glob("apps/**/*.grc"))}
HEADLESS = {"QT_QPA_PLATFORM": "offscreen", "PYTHONUNBUFFERED": "1"}
# Runs a Qt flowgraph for a moment, and prints the last numbers that reached one of its blocks.
PROBE = """
import sys, time
from gnuradio import blocks
from PyQt5 import Qt
application = Qt.QApplication([])
from doa_ula import doa_ula
top, angles = doa_ula(), blocks.vector_sink_f(2)
top.connect((top.estimator, 1), angles)
top.start()
while len(angles.data()) < 10:
    application.processEvents()
    time.sleep(0.02)
top.stop()
top.wait()
print("angles", *angles.data()[-2:])
"""
# Prints a caption as the flowgraph starts, and one after its controls have been moved.
SCOPE = """
import time, pmt
from gnuradio import blocks
from PyQt5 import Qt
application = Qt.QApplication([])
from ais_bursts import ais_bursts
top, captions = ais_bursts(), blocks.message_debug()
top.msg_connect(top.scope, "caption", captions, "store")
def caption(wanted):
    while not wanted(text := count() and pmt.to_python(captions.get_message(count() - 1))):
        application.processEvents()
        time.sleep(0.02)
    print(text)
count = captions.num_messages
top.start()
caption(bool)
top.set_mode("faithful"), top.set_period_s(0.1), top.set_ebn0_db(35)
caption(lambda text: "N0 3" in text)
top.stop()
top.wait()
"""


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    environment = {**os.environ, "GRC_BLOCKS_PATH": str(ROOT / "grc")}
    grcc = [sys.executable, shutil.which("grcc"), "-o", folder, *FLOWGRAPHS.values()]
    done = subprocess.run(grcc, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture
def start(compiled, tmp_path):
    def start(name, *options, env=os.environ):
        script = compiled / f"{name}.py"
        return Process([sys.executable, script, *options], {**env, **HEADLESS}, tmp_path)

    return start


def archived(folder):
    with Archive(folder / "bursts.sqlite") as archive:
        return archive.count(Selection())


@pytest.mark.parametrize("name", FLOWGRAPHS)
def test_it_compiles_has_a_test_here_and_cannot_transmit(name, compiled):
    assert (compiled / f"{name}.py").is_file()
    assert f'"{name}"' in Path(__file__).read_text()
    assert name in (ROOT / "docs/blocks.md").read_text()
    kinds = [block["id"] for block in yaml.safe_load(FLOWGRAPHS[name].read_text())["blocks"]]
    assert not [kind for kind in kinds if re.match("(uhd|soapy|iio|osmosdr).*sink", kind)]


def test_the_whole_chain_on_a_simulated_harbour(start, tmp_path):
    with start("ais_simulated") as flowgraph:
        assert flowgraph.wait() == 0, flowgraph.stderr
    messages = [json.loads(line) for line in (tmp_path / "ships.jsonl").read_text().splitlines()]
    sentences = [line.strip() for line in flowgraph.lines if line.startswith("!")]
    assert len(messages) > 150
    assert sentences == [sentence for message in messages for sentence in message["nmea"]]
    assert {"consistent", "mismatch"} <= {message["position_check"] for message in messages}
    assert archived(tmp_path) >= len(messages)


@pytest.mark.parametrize(
    ("name", "device", "rate"), [("ais_rtlsdr", "rtlsdr", 1_536_000), ("ais_usrp", "usrp", 500_000)]
)
def test_a_station(name, device, rate, start, mock_environment, tmp_path):
    simulation, samples = few_ships(rate, seed=3)
    with (
        MockDevice(device, rate=rate).start() as radio,
        start(name, env=mock_environment(radio)) as flowgraph,
    ):
        wait_until(lambda: radio.connections, lambda: flowgraph.stderr)
        radio.play(samples)
        wait_until(
            lambda: simulation.score("".join(flowgraph.lines)).share == 1, lambda: flowgraph.lines
        )
        flowgraph.end(signal.SIGTERM)
    assert (float(radio.told["rate"]), float(radio.told["freq"])) == (rate, 162e6)
    assert archived(tmp_path) >= len(simulation.sent)


CIRCLE = [(0.7 * np.sin(angle), 0.7 * np.cos(angle)) for angle in np.radians(range(0, 360, 72))]
ARRAYS = {
    "bearings_kraken": (MockHeimdall, {"antennas": CIRCLE}),
    "bearings_usrp": (
        partial(MockDevice, "usrp"),
        {"antennas": [(-0.45, 0), (0.45, 0)], "sector_deg": (-60, 60), "phase_error_deg": 180},
    ),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_bearings(name, start, mock_environment):
    mock, array = ARRAYS[name]
    simulation, samples = clean_scene(
        96_000, seconds=3, ships=0, load=0.8, message_types=[1], **array
    )
    truth = {ship.mmsi: ship.bearing_deg for ship in simulation.sent}

    def errors():
        messages = [json.loads(line) for line in flowgraph.lines if line.startswith("{")]
        located = [message for message in messages if message["bearing_deg"] is not None]
        return [(m["bearing_deg"] - truth[m["mmsi"]] + 180) % 360 - 180 for m in located]

    with mock(rate=96_000, antennas=len(samples)).start() as radio:
        options = ["--samp-rate=96k", *([f"--port={radio.port}"] if mock is MockHeimdall else [])]
        with start(name, *options, env=mock_environment(radio)) as flowgraph:
            wait_until(lambda: radio.connections, lambda: flowgraph.stderr)
            radio.play(samples)
            wait_until(lambda: len(errors()) >= 20, lambda: f"bearings: {flowgraph.lines[-3:]}")
            flowgraph.end(signal.SIGTERM)
    assert np.median(np.abs(errors())) < 2


def test_the_simulated_line_of_antennas(compiled):
    name = "doa_ula"
    with Process([sys.executable, "-c", PROBE], {**os.environ, **HEADLESS}, compiled) as flowgraph:
        assert flowgraph.wait() == 0, flowgraph.stderr
    angles = [float(word) for word in flowgraph.lines[-1].split()[1:]]
    assert angles == pytest.approx([14, 17], abs=0.5), name


def test_bursts_beside_their_rebuilds_follow_the_controls(compiled):
    name = "ais_bursts"
    with Process([sys.executable, "-c", SCOPE], {**os.environ, **HEADLESS}, compiled) as flowgraph:
        assert flowgraph.wait() == 0, flowgraph.stderr
    before, after = (
        [int(number) for number in re.search(r"N0 (\d+) dB: (\d+) bytes, (-\d+)", line).groups()]
        for line in flowgraph.lines[-2:]
    )
    assert (before[0], after[0]) == pytest.approx((20, 35), abs=3), name
    assert before[1] < 120 < after[1] and after[2] < before[2] < -8


def test_the_map_of_a_feed(start):
    sent = sparseais.simulate(seconds=1, message_types=[1])
    ships, port = {each.mmsi for each in sent.sent}, free_port()

    def shown():
        with urlopen(f"http://127.0.0.1:{port}/api/ships.geojson") as page:
            return {each["properties"]["mmsi"] for each in json.load(page)["features"]}

    with socket.create_server(("127.0.0.1", 0)) as feed:
        feed.settimeout(60)
        source = f"--source=tcp://127.0.0.1:{feed.getsockname()[1]}"
        with start("ais_map", source, f"--web={port}") as flowgraph, feed.accept()[0] as link:
            writer = sparseais.NmeaWriter("")
            for each in sent.sent:
                link.sendall(f"{writer.sentences(each.payload, each.channel)[0]}\r\n".encode())
            wait_until(lambda: shown() == ships, lambda: flowgraph.stderr)
            flowgraph.end(signal.SIGTERM)
    assert f"The map is at http://127.0.0.1:{port}/" in flowgraph.stderr


def test_the_sparse_chain(start):
    with start("ais_sparse") as flowgraph:
        assert flowgraph.wait() == 0, flowgraph.stderr
    sent = sparseais.simulate(sample_rate=96e3, seconds=4, ebn0_db=30, carrier_spread_hz=500)
    score = sent.score("".join(line for line in flowgraph.lines if line.startswith("!")))
    assert score.share > 0.9 and not score.false
    assert "BER" in "".join(flowgraph.lines) + flowgraph.stderr
