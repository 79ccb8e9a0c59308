# SPDX-License-Identifier: GPL-3.0-or-later
"""Traffic that keeps the standard's frame: the simulated fleet's, and a log's."""

import gzip
import json
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyais
import pytest
from geographiclib.geodesic import Geodesic
from gnuradio.sparseais import NmeaWriter, Scene, Simulator, simulate
from gnuradio.sparseais.simulation import slotted_log
from gnuradio.sparseais.simulation.scenes import pieces

SLOT_S = 60 / 2250
# The least that holds both channels.
RATE = 60e3


class Sent(NamedTuple):
    burst: Any
    #: From the start of the first minute.
    slot: int
    message: Any


def traffic(seconds, **settings):
    scene = Scene(seconds=seconds, noise=False, **{"sample_rate": RATE} | settings)
    bursts = [burst for _, started in pieces(Simulator(scene)) for burst in started]
    writer, first = NmeaWriter(), bursts[0]
    return [
        Sent(
            burst,
            first.slot + round((burst.toa_s - first.toa_s) / SLOT_S),
            pyais.decode(*writer.sentences(burst.payload)),
        )
        for burst in bursts
    ]


def by_ship(sent, *types):
    ships = defaultdict(list)
    for one in sent:
        if one.message.msg_type in types:
            ships[one.burst.mmsi].append(one)
    return ships.values()


def as_log(sent):
    writer = NmeaWriter()
    lines = (writer.sentences(one.burst.payload, one.burst.channel) for one in sent)
    return "".join(line + "\n" for sentences in lines for line in sentences)


@pytest.fixture(scope="module")
def fleet():
    return traffic(450, schedule="standard", ships=40, ebn0_span_db=20, carrier_spread_hz=500)


def test_every_announced_slot_comes_true(fleet):
    used = {(one.burst.mmsi, one.burst.channel, one.slot): one.message for one in fleet}
    kinds = Counter()
    for burst, slot, message in fleet:
        state = message.get_communication_state() if hasattr(message, "radio") else {}
        steps = {
            "held": 2250 * bool(state.get("slot_timeout")),
            "moved": state.get("slot_offset"),
            "kept": 2250 * bool(state.get("keep_flag")),
            "added": (state.get("slot_increment") or 0) + 8192 * (state.get("num_slots") == 5),
        }
        for kind, step in steps.items():
            if step and slot + step < fleet[-1].slot:
                later = used[burst.mmsi, burst.channel, slot + step]
                kinds[kind] += 1
                if kind == "held" and later.is_sotdma:
                    timeout = later.get_communication_state()["slot_timeout"]
                    assert timeout == state["slot_timeout"] - 1
                if kind == "added":
                    assert (later.msg_type == 5) == (state["num_slots"] == 1)
    assert len(kinds) == 4 and min(kinds.values()) > 20


def test_slot_numbers_and_utc_are_true(fleet):
    base = next(one for one in fleet if one.message.msg_type == 4)
    first_minute = 60 * base.message.hour + base.message.minute - base.slot // 2250
    checked = Counter()
    for burst, slot, message in fleet:
        assert burst.slot == slot % 2250
        state = message.get_communication_state() if hasattr(message, "radio") else {}
        if state.get("slot_number") is not None:
            checked["slot"] += 1
            assert state["slot_number"] == burst.slot
        if state.get("utc_hour") is not None:
            checked["minute"] += 1
            assert 60 * state["utc_hour"] + state["utc_minute"] == first_minute + slot // 2250
        if hasattr(message, "second"):
            assert (burst.slot * SLOT_S - message.second + 1e-6) % 60 < 2
    assert min(checked["slot"], checked["minute"]) > 50


def test_each_kind_reports_at_its_rate(fleet):
    def interval_s(reports):
        return (reports[-1].burst.toa_s - reports[0].burst.toa_s) / (len(reports) - 1)

    steady = Counter()
    for reports in by_ship(fleet, 1, 3):
        first = reports[0].message
        usual = 180 if first.status == 5 else 10 if first.speed <= 14 else 6
        if any(one.message.turn for one in reports):
            assert usual / 3.1 < interval_s(reports) < usual * 1.01
        elif abs(first.speed - 14) > 0.4:
            steady[usual] += 1
            assert interval_s(reports) == pytest.approx(usual, rel=0.03)
    assert set(steady) == {6, 10, 180}
    for kind, usual in ((4, 10), (18, 30), (21, 180)):
        intervals = [interval_s(reports) for reports in by_ship(fleet, kind)]
        assert intervals and intervals == pytest.approx([usual] * len(intervals), rel=0.03)
    assert len(by_ship(fleet, 5)) == len(by_ship(fleet, 1, 3))
    assert Counter(one.burst.channel for one in fleet)["A"] == pytest.approx(len(fleet) / 2, 0.02)


def test_ships_keep_their_transmitters_and_their_timing(fleet):
    lateness = defaultdict(list)
    for reports in by_ship(fleet, 1, 18):
        bursts = [one.burst for one in reports]
        assert len({(burst.ebn0_db, burst.freq_offset_hz) for burst in bursts}) == 1
        late_s = [b.toa_s - b.range_m / 299_792_458 - slot * SLOT_S for b, slot, _ in reports]
        assert 10e-6 < np.std(late_s) < 60e-6
        lateness[bool(getattr(reports[0].message, "cs", False))].append(np.mean(late_s))
    assert 60e-6 < np.std(lateness[False]) < 200e-6
    assert np.mean(lateness[True]) - np.mean(lateness[False]) == pytest.approx(15 / 9600, abs=2e-4)


def test_ships_sail_as_they_report(fleet):
    for reports in by_ship(fleet, 1):
        one, other = reports[0].message, reports[1].message
        line = Geodesic.WGS84.Inverse(one.lat, one.lon, other.lat, other.lon)
        sailed_m = (other.second - one.second) % 60 * one.speed * 1852 / 3600
        assert line["s12"] == pytest.approx(sailed_m, abs=8)


def test_ships_share_a_slot_only_as_often_as_asked(fleet):
    assert not any(one.burst.collided for one in fleet)
    sent = traffic(60, schedule="standard", ships=200, collisions=0.15)
    users = Counter((one.burst.channel, one.slot) for one in sent)
    assert np.mean(np.array([*users.values()]) > 1) == pytest.approx(0.15, abs=0.05)
    assert all(one.burst.collided for one in sent if users[one.burst.channel, one.slot] > 1)


def test_long_range_reports_go_on_channels_c_and_d():
    sent = traffic(30, schedule="standard", ships=100, center_freq=156.8e6)
    assert {(one.burst.channel, one.message.msg_type) for one in sent} == {("C", 27), ("D", 27)}
    for burst in simulate(0.3, center_freq=156.8e6).sent:
        message = pyais.decode(*NmeaWriter().sentences(burst.payload))
        assert burst.channel in "CD" and len(burst.payload) == 12
        assert (message.lat, message.lon) == pytest.approx((54.5, 6.5), abs=0.9)


def test_a_fast_sample_clock_stretches_the_slots():
    messages = [(b"\x04" * 21, "A", slot) for slot in (0, 750)]
    first, last = simulate(messages=messages, sample_rate=RATE, sample_clock_ppm=500).sent
    assert last.toa_s - first.toa_s == pytest.approx(20.01, abs=2e-4)
    assert first.clock_ppm == -500


def test_slotted_messages_repeat_by_whole_frames_and_know_their_collisions():
    long, short = b"\x14" * 53, b"\x04" * 21
    messages = [(short, "A", 2251), (long, "A", 2250), (short, "B", 2251), (short, "A", 2252)]
    sent = simulate(61, messages=messages, repeat=True, sample_rate=RATE, noise=False).sent
    once = [(0, True), (1, True), (1, False), (2, False)]
    assert [(burst.slot, burst.collided) for burst in sent] == 2 * once


def test_a_log_goes_back_into_its_slots(fleet, tmp_path):
    # A network's second receiver hears every tenth, and a fifth are lost.
    heard = [one for k, one in enumerate(fleet) for _ in range(bool(k % 5) + (k % 10 == 1))]
    (tmp_path / "log.gz").write_bytes(gzip.compress(as_log(heard).encode()))
    truth = {one.burst.payload: one for one in heard if hasattr(one.message, "second")}
    placed = [message for message in slotted_log(tmp_path / "log.gz") if message.payload in truth]
    assert len(placed) == len(truth)
    errors = {m.payload: m.slot - truth[m.payload].slot for m in placed}
    assert max(map(abs, errors.values())) < 3 / SLOT_S
    held = [error for payload, error in errors.items() if payload[0] >> 2 in (1, 4)]
    assert held.count(0) > 0.9 * len(held)


def test_a_real_log_names_the_slots_that_it_gets():
    folder = os.environ.get("SPARSEAIS_TRAFFIC")
    if not folder:
        pytest.skip("SPARSEAIS_TRAFFIC names no folder")
    placed, writer = slotted_log(Path(folder, "hakefjord.nmea.gz")), NmeaWriter()
    assert (placed[-1].slot - placed[0].slot) / 2250 == pytest.approx(22, abs=1)
    reports = [(pyais.decode(*writer.sentences(p)), s) for p, _, s in placed if p[0] >> 2 == 1]
    named = [(m.get_communication_state()["slot_number"], slot % 2250) for m, slot in reports]
    assert np.mean([number == slot for number, slot in named if number is not None]) > 0.98
    assert len({message[1:] for message in placed}) > 0.99 * len(placed)


def test_the_command_keeps_a_logs_timing_and_places(cli, fleet, tmp_path):
    early = [one for one in fleet if one.burst.toa_s < 20]
    (tmp_path / "log").write_text(as_log(early))

    def truth(*options):
        options = ("--messages", tmp_path / "log", "--rate", RATE, "--format", "cu8", *options)
        cli("simulate", tmp_path / "x", *options)
        return list(map(json.loads, (tmp_path / "x.truth.jsonl").read_text().splitlines()))

    timed, packed = truth("--latitude", 54.5, "--longitude", 6.5), truth("--load", 1)
    assert len(timed) == len(packed) == len(early)
    assert timed[-1]["toa_s"] == pytest.approx(20, abs=2) and packed[-1]["toa_s"] < 3
    bearings = {tuple(burst["nmea"]): burst["bearing_deg"] for burst in timed}
    for one in (one for one in early if one.message.msg_type == 1):
        assert bearings[as_log([one]).strip(),] == pytest.approx(one.burst.bearing_deg, abs=0.3)


def test_a_few_sentences_tell_no_time(fleet, tmp_path):
    (tmp_path / "log").write_text(as_log(fleet[::300]))
    with pytest.raises(ValueError, match="tell its times"):
        slotted_log(tmp_path / "log")
