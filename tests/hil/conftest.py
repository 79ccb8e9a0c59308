# SPDX-License-Identifier: GPL-3.0-or-later
"""The bench: the radio that --radio names, or else each mock in turn."""

import shlex
from dataclasses import dataclass

import pytest
from support.listening import mock_environment, mock_options
from support.mock_radios import MOCKS, MockRadio, MockTransmitter

__all__ = ["mock_environment"]


@dataclass
class Bench:
    #: Arguments of `sparseais listen`.
    options: list[str]
    #: None unless it may be used.
    transmitter: str | None
    environment: dict[str, str] | None = None
    mock: MockRadio | None = None


def pytest_generate_tests(metafunc):
    if "bench" in metafunc.fixturenames:
        real = metafunc.config.getoption("--radio")
        metafunc.parametrize("bench", [real] if real else list(MOCKS), indirect=True)


@pytest.fixture
def bench(request):
    radio, transmitter, cabled = map(
        request.config.getoption, ("--radio", "--transmitter", "--cabled")
    )
    if transmitter and not (radio and cabled):
        pytest.fail(
            "Nothing was sent. --transmitter needs --radio, and --cabled to say that a cable and "
            "an attenuator join the two: false ships must never go on the air.",
            pytrace=False,
        )
    if radio:
        yield Bench(shlex.split(radio), transmitter)
        return
    with MOCKS[request.param]().start() as mock, MockTransmitter(mock).start() as sender:
        environment = request.getfixturevalue("mock_environment")(mock)
        yield Bench(mock_options(mock), sender.name, environment, mock)


def pytest_terminal_summary(terminalreporter):
    stats = terminalreporter.stats
    for report in stats.get("passed", []) + stats.get("failed", []):
        if report.user_properties and "hil/" in report.nodeid:
            terminalreporter.section(report.head_line, "-")
            for name, value in report.user_properties:
                terminalreporter.line(f"{name}: {value}")
