# SPDX-License-Identifier: GPL-3.0-or-later
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


def pytest_addoption(parser):
    group = parser.getgroup("hardware in the loop")
    group.addoption("--radio", help="the source under test, as `sparseais listen` names it")
    group.addoption("--transmitter", help="a radio that plays known bursts into it")
    group.addoption(
        "--cabled", action="store_true", help="the transmitter is cabled, with no antenna"
    )


@pytest.fixture(scope="session")
def recordings():
    """Real signals that others recorded, which have no licence to be kept here."""
    folder = os.environ.get("SPARSEAIS_RECORDINGS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SPARSEAIS_RECORDINGS names no folder")
    return Path(folder)


@pytest.fixture(scope="session")
def command():
    """The start of an argument list that runs `sparseais`."""
    return [sys.executable, "-c", "from gnuradio.sparseais.cli import main; main()"]


@pytest.fixture(scope="session")
def cli(command):
    """Runs `sparseais ARGS`, checks its exit status, and returns the finished process."""

    def run(*args, fails=False, stdin=subprocess.DEVNULL, **options):
        done = subprocess.run(
            [*command, *map(str, args)], stdin=stdin, capture_output=True, text=True, **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode > 0 if fails else done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    """A live station would load what an earlier one remembered."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
