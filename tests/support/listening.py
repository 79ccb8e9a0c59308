# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs `sparseais listen`, and keeps it away from real drivers."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gnuradio import sparseais

HERE = Path(__file__).parent
PATIENCE_S = 60


def build_mock_driver(folder):
    """The environment in which SoapySDR finds the mock driver and nothing else."""
    module = folder / "mock_soapy.so"
    compiler = [*os.environ.get("CMAKE_CXX_COMPILER_LAUNCHER", "").split(), "g++"]
    object_file = folder / "mock_soapy.o"
    source = HERE / "mock_soapy.cc"
    subprocess.run([*compiler, "-std=c++17", "-fPIC", "-c", source, "-o", object_file], check=True)
    subprocess.run(["g++", "-shared", object_file, "-lSoapySDR", "-o", module], check=True)
    return {"SOAPY_SDR_ROOT": str(folder), "SOAPY_SDR_PLUGIN_PATH": str(module)}


def environment_for(radio, driver):
    """The environment of a process whose only radio is this mock."""
    variables = {**os.environ, **driver, "MOCK_DEVICE": getattr(radio, "path", "none")}
    if radio.name.startswith("usrp"):
        paths = [str(HERE / "usrp_stand_in"), os.environ.get("PYTHONPATH")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return variables


# Each folder of tests that imports the fixture gets its own copy of it.
_driver = {}


@pytest.fixture(scope="session")
def mock_environment(tmp_path_factory):
    if not _driver:
        _driver.update(build_mock_driver(tmp_path_factory.mktemp("soapy")))
    return partial(environment_for, driver=_driver)


def mock_options(radio):
    """The arguments of `listen` for a mock."""
    return [radio.name, "--rate", str(radio.rate), "--channels", str(radio.antennas)]


def wait_until(condition, what, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what()}"
        time.sleep(0.02)


def clean_scene(rate, **scene):
    """A simulation without noise, whose strongest sample is a quarter of full scale."""
    simulation = sparseais.simulate(sample_rate=rate, noise=False, **scene)
    return simulation, simulation.samples * np.float32(0.25 / np.abs(simulation.samples).max())


def few_ships(rate, seed):
    return clean_scene(rate, seconds=0.3, ships=0, message_types=[1], load=0.4, seed=seed)


class Process:
    """A running command whose lines can be read as they come."""

    def __init__(self, arguments, env=None, cwd=None):
        self.process = subprocess.Popen(
            list(map(str, arguments)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=env,
            cwd=cwd,
        )
        self.lines, self._remarks = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=[stream], daemon=True)
            for lines, stream in (
                (self.lines, self.process.stdout),
                (self._remarks, self.process.stderr),
            )
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()

    @property
    def stderr(self):
        return "".join(self._remarks)

    def await_remark(self, text, times=1, patience_s=PATIENCE_S):
        wait_until(
            lambda: self.stderr.count(text) >= times,
            lambda: f"{text!r} in {self.stderr}",
            patience_s,
        )

    def wait(self):
        status = self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join(PATIENCE_S)
        for stream in (self.process.stdin, self.process.stdout, self.process.stderr):
            stream.close()
        return status

    def end(self, how=signal.SIGINT):
        self.process.send_signal(how)
        assert self.wait() == 0, self.stderr
        assert "Traceback" not in self.stderr, self.stderr


class Listener(Process):
    def __init__(self, command, *options, **where):
        super().__init__([*command, "listen", "--json", *options], **where)

    @property
    def messages(self):
        return [json.loads(line) for line in self.lines]

    def count(self, what):
        """A counter of the closing summary, which leaves out those that are zero."""
        found = re.search(rf"{what}: (\d+)", self.stderr)
        return int(found[1]) if found else 0

    def hear(self, radio, seed):
        """Plays a few ships, waits for them all, and returns each one's error in time."""
        simulation, samples = few_ships(radio.rate, seed)
        began = radio.play(samples)
        sent = {ship.mmsi: began + ship.toa_s for ship in simulation.sent}
        assert sent
        wait_until(
            lambda: sent.keys() <= {message["mmsi"] for message in self.messages},
            lambda: f"{len(sent)} ships among {self.lines}; {self.stderr}",
        )
        return [m["unix_time"] - sent[m["mmsi"]] for m in self.messages if m["mmsi"] in sent]
