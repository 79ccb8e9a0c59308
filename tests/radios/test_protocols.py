# SPDX-License-Identifier: GPL-3.0-or-later
"""The network drivers on scripted bytes, whole and damaged."""

import json
import socket
import struct
from contextlib import suppress
from threading import Event
from unittest import mock

import numpy as np
import pytest
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.radios import Tuning, find_radio
from gnuradio.sparseais.radios.radio import Gap, Notice, RadioDown, Samples, SampleStream, Tuned
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mock_radios import FREQ, heimdall_frame, suite_packet

RATE = 48_000
LENGTH = 48
GREETING = struct.pack(">4sII", b"RTL0", 5, 29)
REPLY = b"FNSD" + bytes(124)
SAMPLES = (np.arange(3 * LENGTH).reshape(3, -1) * (1 - 0.5j) / 200).astype(np.complex64)


class Script:
    """A socket that gives these bytes, so many at a time, and then ends."""

    def __init__(self, data, piece):
        self.data, self.piece, self.sent = data, piece, b""

    def recv_into(self, into, _, peek):
        count = min(len(into), len(self.data), self.piece)
        into[:count], self.data = self.data[:count], self.data[0 if peek else count :]
        return count

    def sendall(self, data):
        self.sent += data

    def settimeout(self, _):
        pass

    def close(self):
        pass


class Hurried(Event):
    def wait(self, _=None):
        return False


def follow(scheme, data, control=b"", piece=1 << 20, **tuning):
    """The driver's events, the error that ended them, and what it sent to its two ports."""
    scripts = {100: Script(data, piece), 101: Script(control, piece)}
    radio = find_radio(f"{scheme}://127.0.0.1:100", Tuning(**tuning))
    events = []
    with (
        mock.patch.object(socket, "create_connection", lambda address, _: scripts[address.port]),
        pytest.raises((RadioDown, InputError)) as end,
    ):
        for event in radio.stream(Hurried()):
            if isinstance(event, SampleStream):
                raise RadioDown("the rest is read by the flowgraph")
            events += [] if isinstance(event, Tuned) else [event]
    return events, end.value, [script.sent for script in scripts.values()]


def frame(index, end_ms=None, **fields):
    return heimdall_frame(SAMPLES, RATE, index, index if end_ms is None else end_ms, **fields)


def heimdall(*frames, **options):
    return follow("kraken", frame(0) + frame(1) + b"".join(frames), REPLY * 2, **options)


def report(**changes):
    values = {"sample_rate": RATE, "center_freq": FREQ, "gain": 40.2, **changes}
    return json.dumps({"settings": values}).encode() + b"\n"


def gaps(events):
    return [event for event in events if isinstance(event, Gap)]


def kinds(events):
    return [type(event) for event in events]


@pytest.mark.parametrize(
    ("tuning", "commands"),
    [
        ({}, {2: 288_000, 1: FREQ, 3: 1, 4: 402}),
        ({"ppm": -2.5, "gain": 0}, {2: 288_000, 5: 2**32 - 2, 1: FREQ + 81, 3: 1, 4: 0}),
        (
            {"gain": "auto", "ppm": -80, "bias_tee": True, "rate": 1.536e6},
            {2: 1_536_000, 5: 2**32 - 80, 1: FREQ, 3: 0, 14: 1},
        ),
    ],
)
def test_rtl_tcp_commands(tuning, commands):
    _, _, (sent, _) = follow("rtl_tcp", GREETING, **tuning)
    assert dict(struct.iter_unpack(">BI", sent)) == commands


def test_heimdall_gives_each_antenna_bit_for_bit_and_skips_the_stale_frames():
    (event,), _, (sent, _) = heimdall(frame(2), piece=5, antennas=2)
    assert (event.raw.tobytes(), event.rate) == (SAMPLES[:2].tobytes(), RATE)
    assert sent == b"streaming" + b"IQDownload" * 3 + b"q"


def test_heimdall_is_retuned_only_if_it_must_be():
    gain = struct.pack("<4s3I112x", b"GAIN", 297, 297, 297)
    freq, leave = struct.pack("<4sQ116x", b"FREQ", 162_010_000), struct.pack("4s124x", b"EXIT")
    assert heimdall(gain=30)[2][1] == gain + leave
    assert heimdall(gain=30, freq=162.01e6)[2][1] == gain + freq + leave


@pytest.mark.parametrize(
    "marks",
    [{"kind": kind} for kind in (1, 2, 3, 4)]
    + [{"synced": 0}, {"noise_source": 1}, {"freq": 700_000_000}],
)
def test_heimdall_calibration_is_a_gap_that_the_stamps_measure(marks):
    events, _, _ = heimdall(frame(2), frame(3, **marks), frame(4, end_ms=253))
    assert kinds(events) == [Samples, Notice, Gap, Samples]
    assert gaps(events) == [Gap(pytest.approx(0.25), planned=True)]


def test_heimdall_dropped_frames_are_counted_across_the_index_s_wrap():
    events, _, _ = heimdall(frame(2**32 - 2, 7), frame(2**32 - 1, 8), frame(0, 9), frame(4, 13))
    assert gaps(events) == [Gap(3 * LENGTH / RATE)]


def test_suite_gives_each_antenna_with_zero_at_128():
    (event,), _, (_, sent) = follow("kraken2", suite_packet(SAMPLES), report(), piece=5)
    assert event.format == "cs8"
    np.testing.assert_allclose(event.raw.view(np.int8) @ [1, 1j] / 127, SAMPLES, atol=0.006)
    assert not sent


@pytest.mark.parametrize(
    "marks",
    [{"phase_state": state} for state in (0, 3, 5, 0x304)]
    + [{"noise_source": 1}, {"retuning": 1}, {"freq": 1e8}],
)
def test_suite_calibration_is_a_gap_of_its_length(marks):
    events, _, _ = follow("kraken2", suite_packet(SAMPLES, **marks), report())
    assert kinds(events) == [Notice, Gap]
    assert gaps(events) == [Gap(LENGTH / RATE, planned=True)]


def test_suite_refusal_is_passed_on():
    control = report(center_freq=1e8) + b'{"status":"error","message":"retry shortly"}\n'
    _, error, (_, sent) = follow("kraken2", b"", control)
    assert json.loads(sent) == {"command": "set_frequency", "frequency": FREQ}
    assert "retry shortly" in str(error)


@pytest.mark.parametrize(
    ("tuning", "cause"), [({"rate": 96e3}, "48000 S/s, not 96000"), ({"antennas": 4}, "3 antennas")]
)
def test_a_daq_that_cannot_give_what_was_asked_is_refused(tuning, cause):
    for _, error, _ in (
        heimdall(frame(2), **tuning),
        follow("kraken2", suite_packet(SAMPLES), report(), **tuning),
    ):
        assert isinstance(error, InputError) and cause in str(error)


@pytest.mark.parametrize("scheme", ["rtl_tcp", "kraken", "kraken2"])
def test_another_kind_of_server_is_named_as_such(scheme):
    text = b"HTTP/1.1 400 Bad Request\r\n" * 50
    events, error, _ = follow(scheme, text, text)
    assert not events and "127.0.0.1:100" in str(error) and " not " in str(error)


def test_a_huge_frame_is_refused_before_it_is_read():
    header = struct.pack(">4s7I", b"MCHQ", 5, 2**32 - 1, 4, 0, 0, 0, 0)
    assert "256 MiB" in str(follow("kraken2", header, report())[1])


WORDS = st.sampled_from([0, 1, 16, 17, 2**24, 2**31, 2**32 - 1, 0x7FC00000]) | st.integers(
    0, 2**32 - 1
)
GOOD = {
    "rtl_tcp": (GREETING + bytes(64), 76, b""),
    "kraken": (b"".join(map(frame, range(5))), len(frame(0)), REPLY * 2),
    "kraken2": (suite_packet(SAMPLES) * 5, len(suite_packet(SAMPLES)), report()),
}


def check_events(events):
    for event in events:
        if isinstance(event, Samples):
            assert 1 <= len(event.raw) <= 16 and 24e3 <= event.rate <= 64e6
        elif isinstance(event, Gap):
            assert 0 <= event.seconds < np.inf


@pytest.mark.parametrize("scheme", GOOD)
@settings(max_examples=150)
@given(
    damage=st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 63), st.sampled_from("<>"), WORDS), max_size=6
    ),
    cut=st.integers(0, 2000),
)
def test_damaged_headers_end_in_a_message(scheme, damage, cut):
    data, period, control = GOOD[scheme]
    data = bytearray(data)
    for packet, word, order, value in damage:
        with suppress(struct.error):
            struct.pack_into(f"{order}I", data, packet * period + 4 * word, value)
    check_events(follow(scheme, bytes(data[: len(data) - cut % period]), control)[0])


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.just(10**400)
    | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["settings", "status", "message"]), inner, max_size=2)
    ),
    max_leaves=4,
)
LINES = (
    JSON.map(lambda value: json.dumps(value).encode() + b"\n")
    | st.dictionaries(st.sampled_from(["sample_rate", "center_freq", "gain"]), JSON).map(
        lambda changes: report(**changes)
    )
    | st.sampled_from([b'{"status":"success"}\n', b"[" * 3000 + b"\n"])
    | st.binary(max_size=8)
)


@settings(max_examples=150)
@given(st.lists(LINES, max_size=4))
def test_any_control_lines_end_in_a_message(lines):
    events, error, _ = follow("kraken2", suite_packet(SAMPLES), b"".join(lines))
    check_events(events)
    assert str(error).isprintable()
