# SPDX-License-Identifier: GPL-3.0-or-later
"""Faults that only a mock can be made to have."""

import signal
from itertools import count

import pytest
from support.listening import Listener, few_ships, mock_options, wait_until
from support.mock_radios import MOCKS

ADVICE = {
    "rtlsdr": "no device was found: plug it in",
    "soapy": "no device was found: plug it in",
    "usrp": "no device was found: plug it in",
    "rtl_tcp": "start rtl_tcp",
    "kraken": "out_data_iface_type = eth",
    "kraken2": "start Kraken Suite",
}
GAP_S = 1.5


@pytest.fixture(autouse=True)
def only_on_mocks(request):
    if request.config.getoption("--radio"):
        pytest.skip("a real radio cannot be told to fail")


@pytest.mark.parametrize("kind", MOCKS)
def test_a_late_start_lost_samples_a_reset_and_a_stall(kind, command, mock_environment):
    seeds = count()

    def await_right_times():
        # A silent loss takes seconds to show, and a busy machine can delay the first samples.
        wait_until(
            lambda: max(map(abs, listener.hear(radio, next(seeds)))) < GAP_S / 4,
            lambda: "the right time",
        )

    with (
        MOCKS[kind](split=True) as radio,
        Listener(command, *mock_options(radio), env=mock_environment(radio)) as listener,
    ):
        listener.await_remark(ADVICE[kind])
        radio.start()
        listener.await_remark("receiving")
        await_right_times()

        radio.drop(round(GAP_S / radio.frame_s))
        wait_until(radio.has_dropped, lambda: "the gap to pass")
        await_right_times()

        for connection, fault in enumerate(["reset", "stall"], start=2):
            radio.fail(fault)
            listener.await_remark("receiving", times=connection)
            await_right_times()
        listener.end(signal.SIGTERM)

    assert listener.count("reconnections") == 2
    assert listener.count("overflows") >= 1
    exact = kind in ("rtlsdr", "usrp", "kraken")
    expected = pytest.approx(GAP_S * radio.rate, abs=0 if exact else GAP_S / 2 * radio.rate)
    assert listener.count("dropped samples") == expected
    assert len({message["mmsi"] for message in listener.messages}) == len(listener.messages)


@pytest.mark.parametrize(
    ("kind", "marks"), [("kraken", {"kind": 3}), ("kraken2", {"noise_source": 1})]
)
def test_calibration_frames_never_become_data(kind, marks, command):
    with MOCKS[kind]().start() as radio, Listener(command, radio.name) as listener:
        listener.await_remark("receiving 162.000 MHz at 96 kS/s on 5 antennas")
        radio.marks = marks
        listener.await_remark("calibrating")
        hidden, samples = few_ships(radio.rate, seed=1)
        radio.play(samples)
        wait_until(radio.has_played, lambda: "the mock to play")
        radio.marks = {}
        listener.hear(radio, seed=2)
        listener.end()
    assert not {ship.mmsi for ship in hidden.sent} & {m["mmsi"] for m in listener.messages}
    assert not listener.count("overflows")
