# SPDX-License-Identifier: GPL-3.0-or-later
import subprocess
from types import SimpleNamespace

import pytest
from gnuradio import sparseais
from support.recordings import decode


@pytest.fixture(scope="session")
def harbour(tmp_path_factory):
    """Three seconds as cs16, with the options that describe its bare samples, and its NMEA."""
    made = sparseais.simulate(seconds=3, ebn0_db=25)
    path = made.save(tmp_path_factory.mktemp("harbour") / "harbour", "cs16")
    return SimpleNamespace(
        made=made,
        path=path,
        data=path.with_suffix(".sigmf-data").read_bytes(),
        raw=("--rate", "96k", "--format", "cs16"),
        nmea=decode(path),
    )


@pytest.fixture
def start(command):
    """Starts `sparseais ARGS` with pipes on all its streams, and ends it after the test."""
    started = []

    def run(*args, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        started.append(subprocess.Popen([*command, *map(str, args)], bufsize=0, **pipes))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()
