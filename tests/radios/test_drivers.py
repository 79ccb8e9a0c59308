# SPDX-License-Identifier: GPL-3.0-or-later
"""What each driver leaves its device set to, on mocks that behave as the real ones' sources do."""

from contextlib import contextmanager

import numpy as np
import pytest
from gnuradio.sparseais.radios import Feed, Tuning, device, find_radio
from support.listening import Listener, few_ships, wait_until
from support.mock_radios import MockDevice, MockHeimdall, MockKrakenSuite, MockRtlTcp


@pytest.fixture
def opened(mock_environment, monkeypatch):
    """Runs a feed on a mock until it has something to say."""

    @contextmanager
    def open_feed(radio, **tuning):
        for name, value in mock_environment(radio).items():
            monkeypatch.setenv(name, value)
        lines = []
        feed = Feed(find_radio(radio.name, Tuning(**tuning)), lines.append)
        with radio.start():
            feed.start()
            try:
                wait_until(lambda: lines, lambda: "a line")
                yield feed, lines
            finally:
                feed.stop()

    return open_feed


def gains(radio):
    return {key[5:]: float(value) for key, value in radio.told.items() if key.startswith("gain:")}


@pytest.mark.parametrize(
    ("driver", "tuning", "rate", "expected"),
    [
        ("airspy", {}, 2.5e6, {"LNA": 12, "MIX": 8, "VGA": 11}),
        ("airspy", {"gain": 27}, 2.5e6, {"LNA": 9, "MIX": 9, "VGA": 9}),
        ("airspyhf", {}, 384e3, {"LNA": 6, "RF": 0}),
        ("hackrf", {}, 2e6, {"AMP": 0, "LNA": 32, "VGA": 24}),
        ("sdrplay", {}, 250e3, {"IFGR": 40, "RFGR": 0}),
        ("sdrplay,RFGR=3", {"gain": 39}, 250e3, {"IFGR": 20, "RFGR": 3}),
    ],
)
def test_gains_go_by_their_names(opened, driver, tuning, rate, expected):
    with opened(radio := MockDevice(f"soapy:driver={driver}"), **tuning):
        assert (gains(radio), float(radio.told["rate"])) == (expected, rate)
    assert not [key for key in radio.told if "bias" in key]


def test_a_driver_without_a_correction_is_tuned_off_and_has_its_own_bias_key(opened):
    with opened(radio := MockDevice("soapy:driver=hackrf"), ppm=-2.5, bias_tee=True):
        assert float(radio.told["freq"]) == pytest.approx(162e6 + 405, abs=1)
        assert radio.told["bias_tx"] == "true"


def test_a_local_dongle_keeps_its_correction_and_gets_a_step_that_its_tuner_takes(opened):
    with opened(radio := MockDevice(tuner="E4000"), ppm=-90.4, gain=21) as (feed, _):
        assert float(radio.told["ppm"]) == -90
        assert float(radio.told["freq"]) == pytest.approx(162e6 + 65, abs=1)
        # 21.5 is nearer, but the driver would cut it to 21, which the tuner refuses.
        assert radio.tuner.tenths == 190 == 10 * feed.status().gain_db


@pytest.mark.parametrize(("asked", "left"), [(None, True), (False, False)])
def test_rtl_tcp_gets_a_step_of_its_tuner_and_keeps_its_bias_tee(opened, asked, left):
    with opened(radio := MockRtlTcp(tuner="E4000", bias_tee=True), bias_tee=asked):
        wait_until(lambda: radio.tuner.asked, lambda: "a gain")
        assert (radio.tuner.tenths, radio.bias_tee) == (420, left)


def test_a_dongle_without_permission_is_not_called_absent(opened):
    radio = MockDevice()
    radio.refusal = radio.FORBIDDEN
    with opened(radio) as (_, lines):
        assert "no permission" in lines[0] and "plugdev" in lines[0]


@pytest.mark.parametrize(
    ("product", "banner", "expected"),
    [
        ("Blog V4", "", "is an RTL-SDR Blog V4, which needs librtlsdr 2.0"),
        ("Blog V4", "\nRTL-SDR Blog V4 Detected", "receiving"),
        ("dvbt2", "", "if it is an RTL-SDR Blog V4"),
    ],
)
def test_a_blog_v4_on_an_old_library_is_named(
    opened, monkeypatch, tmp_path, product, banner, expected
):
    (tmp_path / "1-1").mkdir()
    (tmp_path / "1-1/product").write_text(product + "\n")
    monkeypatch.setattr(device, "USB_DEVICES", tmp_path, raising=False)
    radio = MockDevice(tuner="R828D")
    radio.banner += banner
    with opened(radio) as (_, lines):
        assert expected in lines[0]


def test_heimdall_outlives_its_client(opened):
    with opened(radio := MockHeimdall()) as (feed, _):
        feed.stop()
        wait_until(lambda: radio.died or radio.farewell == b"q", lambda: "the server's answer")
        assert not radio.died


def test_kraken_suite_s_short_write_is_named_with_its_cure(opened):
    radio = MockKrakenSuite()
    radio.send_buffer = 10_000
    with opened(radio) as (_, lines):
        assert 'net.ipv4.tcp_wmem="4096 4194304 4194304"' in lines[0]


@pytest.mark.parametrize("split", [False, True])
def test_a_byte_lost_from_rtl_tcp_is_mended(command, split):
    """Where the buffers end shows it without ships, unless they come in pieces of any length."""
    with MockRtlTcp(split=split).start() as radio, Listener(command, radio.name) as listener:
        listener.await_remark("receiving")
        listener.await_remark("the gain is now")
        radio.lose_a_byte()
        if split:
            radio.play(np.tile(few_ships(radio.rate, seed=2)[1], 3))
            wait_until(radio.has_played, lambda: "the ships to pass")
        listener.await_remark("a byte was lost")
        listener.hear(radio, seed=3)
        listener.end()
    channels = {message["mmsi"]: message["channel"] for message in listener.messages}
    assert all(channels[s.mmsi] == s.channel for s in few_ships(radio.rate, seed=3)[0].sent)
    assert listener.stderr.count("a byte was lost") == 1
