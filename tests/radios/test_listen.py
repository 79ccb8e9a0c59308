# SPDX-License-Identifier: GPL-3.0-or-later
import os
import pty
import select
import signal
import subprocess

import numpy as np
import pytest
from gnuradio import sparseais
from support.listening import HERE, Listener, clean_scene, few_ships, wait_until
from support.mock_radios import MOCKS, MockDevice, MockHeimdall, MockRtlTcp


def test_with_no_options_the_first_dongle_is_opened_and_its_bias_tee_left_alone(
    command, mock_environment
):
    with (
        MockDevice(rate=1_536_000).start() as radio,
        Listener(command, env=mock_environment(radio)) as listener,
    ):
        listener.await_remark("receiving 162.000 MHz at 1536 kS/s")
        listener.hear(radio, seed=1)
        listener.end()
    told = radio.told
    assert [float(told[key]) for key in ("rate", "freq", "agc")] == [1536e3, 162e6, 0]
    assert (told.get("biastee"), told["serial"], told["bufflen"]) == (None, "", "131072")
    assert told["stream"] == "CS8"


def test_a_busy_or_forbidden_dongle_is_named_and_waited_for(command, mock_environment):
    with MockDevice() as radio:
        radio.refusal = radio.BUSY
        options = ("rtlsdr:007", "--rate", "288k", "--gain", "auto", "--ppm", "-90", "--bias-tee")
        with Listener(command, *options, env=mock_environment(radio.start())) as listener:
            listener.await_remark("busy: close the program")
            radio.refusal = radio.FORBIDDEN
            listener.await_remark("no permission")
            radio.refusal = None
            listener.await_remark("receiving")
            radio.fail("crash")
            listener.await_remark("the driver crashed")
            listener.await_remark("receiving", times=2)
            listener.end()
    told = radio.told
    assert (told["serial"], told["biastee"]) == ("007", "true")
    assert (float(told["agc"]), float(told["ppm"])) == (1, -90)


def test_a_usrp_s_channels_are_tuned_at_one_instant(command, mock_environment):
    with MOCKS["usrp"]().start() as radio:
        options = ("usrp:type=b200,antenna=RX2,subdev=A:A A:B", "--channels", 2, "--rate", "96k")
        with Listener(command, *options, env=mock_environment(radio)) as listener:
            listener.await_remark("on 2 antennas")
            listener.end()
    assert radio.calls[-6:] == [
        *(
            "set_time_unknown_pps",
            "set_command_time",
            "freq",
            "freq",
            "clear_command_time",
            "stream",
        )
    ]
    told = [radio.told[key] for key in ("args", "set_antenna", "set_subdev_spec")]
    assert told == ["type=b200", "RX2", "A:A A:B"]


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("soapy", ["soapy:driver=lime"], "install --no-install-recommends soapysdr-module-lms7"),
        ("soapy", ["soapy:driver=plutosdr"], "build pothosware/SoapyPlutoSDR"),
        ("soapy", ["soapy:driver=mock", "--rate", "1M"], "Unsupported sample rate"),
        ("soapy", ["soapy:driver=mock", "--gain", "70"], "0 to 49.6 dB"),
        ("soapy", ["soapy:driver=mock", "--bias-tee"], "biastee"),
        ("usrp", ["usrp", "--channels", "3"], "fewer than 3 channels"),
        ("rtlsdr", ["--audio"], "only to a pipe"),
        ("rtlsdr", [__file__], "sparseais decode"),
    ],
)
def test_what_no_retry_can_mend_ends_the_command(cli, mock_environment, kind, options, cause):
    with MOCKS[kind]().start() as radio:
        done = cli("listen", *options, fails=True, env=mock_environment(radio))
    assert cause in done.stderr and done.stderr.count("\n") == 1


def test_a_daq_that_never_comes_up_can_be_given_up(command):
    with MockHeimdall() as radio, Listener(command, radio.name) as listener:
        listener.await_remark("out_data_iface_type = eth")
        listener.end(signal.SIGTERM)


def test_a_station_file_names_the_radio(command, tmp_path):
    with MockRtlTcp().start() as radio:
        station = tmp_path / "station.toml"
        station.write_text(f'[listen]\nsource = "{radio.name}"\ngain = 30\nbias_tee = true\n')
        # No driver can be found here, should the default source be taken by mistake.
        environment = {**os.environ, "SOAPY_SDR_ROOT": str(tmp_path), "SOAPY_SDR_PLUGIN_PATH": ""}
        with Listener(command, "--station", station, env=environment) as listener:
            listener.await_remark("receiving")
            listener.end()
    assert (radio.told[0x04], radio.told[0x0E]) == (297, 1)


def test_setting_the_host_s_clock_moves_only_the_dates(command, tmp_path):
    library, step = tmp_path / "stepped_clock.so", tmp_path / "step"
    subprocess.run(["gcc", "-shared", "-fPIC", HERE / "stepped_clock.c", "-o", library], check=True)
    environment = {**os.environ, "LD_PRELOAD": str(library), "CLOCK_STEP": str(step)}
    with MockRtlTcp().start() as radio, Listener(command, radio.name, env=environment) as listener:
        listener.await_remark("receiving")
        scene, samples = clean_scene(radio.rate, seconds=2, ships=0, message_types=[1], load=0.9)
        radio.play(samples)
        for heard, seconds in ((len(scene.sent) // 5, 3600), (len(scene.sent) // 2, 0)):
            wait_until(lambda n=heard: len(listener.lines) > n, lambda: listener.stderr)
            step.write_bytes(bytes(seconds))
        wait_until(lambda: len(listener.lines) == len(scene.sent), lambda: "every ship")
        listener.end()
    sent = {ship.mmsi: ship.toa_s for ship in scene.sent}
    counted, dated = (
        np.array([message[key] - sent[message["mmsi"]] for message in listener.messages])
        for key in ("toa_s", "unix_time")
    )
    assert np.ptp(counted) < 1e-4 and np.ptp(dated) == pytest.approx(3600, abs=1)
    assert all(message["clock_sigma_s"] > 0 for message in listener.messages)


def test_a_pipe(cli, tmp_path):
    simulation = sparseais.simulate(seconds=0.5, sample_rate=96e3)
    simulation.samples.tofile(tmp_path / "samples")
    with open(tmp_path / "samples", "rb") as samples:
        done = cli("listen", "-", "--rate", "96k", "--format", "cf32", stdin=samples)
    assert simulation.score(done.stdout).share == 1


def test_a_terminal_gets_the_table_in_place_of_sentences(command):
    ours, theirs = pty.openpty()
    shown = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 1 << 16))
        return text.encode() in shown

    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "LINES": "40"}
    with MockRtlTcp().start() as radio:
        process = subprocess.Popen(
            [*command, "listen", radio.name], stdout=theirs, stderr=theirs, env=environment
        )
        try:
            wait_until(lambda: shows("receiving"), lambda: shown)
            simulation, samples = few_ships(radio.rate, seed=2)
            radio.play(samples)
            for ship in simulation.sent:
                wait_until(lambda mmsi=ship.mmsi: shows(f"{mmsi:09}"), lambda: shown)
            process.send_signal(signal.SIGINT)
            wait_until(lambda: shows("messages in") and process.poll() == 0, lambda: shown)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert b"!AIVDM" not in shown and b"messages/min" in shown
