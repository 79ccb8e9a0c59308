# SPDX-License-Identifier: GPL-3.0-or-later
"""What a radio hears, through `sparseais listen`. Each test reports its figures."""

import subprocess
import sys
import time
from statistics import median

import numpy as np
import pytest
from gnuradio import sparseais
from support import transmitter
from support.listening import Listener, clean_scene, wait_until

OPENING_S = 240
# Ships under way report every ten seconds, and moored ones every three minutes.
OFF_AIR_S = 60
LEVELS_DB = range(0, -61, -4)
BURSTS_PER_LEVEL = 10
SPACING_S = 0.028
SILENCE_S = 0.3


def report_radio(listener, messages, record_property):
    ppm = median(message["freq_offset_hz"] for message in messages) / 162 if messages else np.nan
    record_property("carriers from nominal", f"{ppm:+.1f} ppm")
    for counter in ("overflows", "dropped samples", "reconnections"):
        record_property(counter, listener.count(counter))
    return ppm


def assert_steady(listener):
    assert not listener.count("overflows") and not listener.count("reconnections"), listener.stderr


def test_off_the_air(bench, command, record_property):
    if bench.transmitter and not bench.mock:
        pytest.skip("the radio is cabled")
    with Listener(command, *bench.options, env=bench.environment) as listener:
        listener.await_remark("receiving", patience_s=OPENING_S)
        if bench.mock:
            simulation, samples = clean_scene(bench.mock.rate, seconds=1, tuner_error_hz=-20 * 162)
            bench.mock.play(samples)
            wait_until(lambda: len(listener.lines) >= len(simulation.sent), lambda: listener.lines)
        else:
            time.sleep(OFF_AIR_S)
        listener.end()
    messages = listener.messages
    ppm = report_radio(listener, messages, record_property)
    assert messages, listener.stderr
    record_property(
        "heard", f"{len(messages)} messages, {len({m['mmsi'] for m in messages})} ships"
    )
    record_property("weakest", f"Eb/N0 {min(message['snr_db'] for message in messages)} dB")
    assert_steady(listener)
    if bench.mock:
        assert ppm == pytest.approx(-20, abs=0.5)


def staircase(rate):
    """Position reports at falling levels, each from its own MMSI, and those MMSIs by level."""
    count = len(LEVELS_DB) * BURSTS_PER_LEVEL
    ships = sparseais.simulate(seconds=3, ships=0, load=1, message_types=[1]).sent[:count]
    levels = np.repeat(LEVELS_DB, BURSTS_PER_LEVEL)
    script = [
        sparseais.Transmission(
            payload=ship.payload,
            channel="AB"[n % 2],
            toa_s=SILENCE_S + n * SPACING_S,
            ebn0_db=60 + level,
        )
        for n, (ship, level) in enumerate(zip(ships, levels, strict=True))
    ]
    _, samples = clean_scene(rate, seconds=2 * SILENCE_S + count * SPACING_S, script=script)
    return samples, {ship.mmsi: level for ship, level in zip(ships, levels, strict=True)}


def test_known_bursts(bench, command, record_property, tmp_path):
    if not bench.transmitter:
        pytest.skip("no --transmitter")
    _, _, rate, _ = transmitter.parse(bench.transmitter)
    samples, levels = staircase(rate)
    samples.tofile(tmp_path / "bursts")
    with Listener(command, *bench.options, env=bench.environment) as listener:
        listener.await_remark("receiving", patience_s=OPENING_S)
        play = [sys.executable, transmitter.__file__, bench.transmitter, tmp_path / "bursts"]
        subprocess.run(play, env=bench.environment, check=True)
        if bench.mock:
            wait_until(bench.mock.has_played, lambda: "the mock to play")
        time.sleep(1)
        listener.end()

    messages = listener.messages
    report_radio(listener, messages, record_property)
    heard = {level: [m for m in messages if levels.get(m["mmsi"]) == level] for level in LEVELS_DB}
    record_property("decoded of ten", ", ".join(f"{db} dB: {len(heard[db])}" for db in LEVELS_DB))
    good = [level for level in LEVELS_DB if len(heard[level]) >= 0.9 * BURSTS_PER_LEVEL]
    assert good, "no level was heard: check the cable, the attenuator and the gains"
    snr_db = median(message["snr_db"] for message in heard[min(good)])
    record_property(
        "sensitivity", f"{min(good)} dB below the first level, at Eb/N0 {snr_db:.1f} dB"
    )
    assert all(m["mmsi"] in levels for m in messages), (
        "ships that were not sent: does the cable leak?"
    )
    assert len(heard[LEVELS_DB[-1]]) < BURSTS_PER_LEVEL, "the weakest was heard: add attenuation"
    # A step above what the receiver needs from a flawless radio, and a step for the radio.
    assert snr_db < 14
    assert_steady(listener)
