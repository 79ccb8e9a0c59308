# SPDX-License-Identifier: GPL-3.0-or-later
import errno
import gc
import os
import re
import socket
import threading
import time
import tracemalloc

import numpy as np
import pmt
import pyais
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.feeds.destination import address_of
from gnuradio.sparseais.feeds.sockets import ServerLink
from gnuradio.sparseais.outputs.records import json_line
from hypothesis import given
from hypothesis import strategies as st
from support.lines import burst, connect, feed, free_port, read_lines, udp_listener
from support.recordings import records

SHORT = bytes([1 << 2]) + bytes(20)
LONG = bytes([8 << 2]) + bytes(range(120))


def nmea(payloads):
    writer = sparseais.NmeaWriter()
    return "".join(f"{line}\r\n" for payload in payloads for line in writer.sentences(payload))


def test_a_file_gets_every_repeat_after_what_it_held(tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    payloads = [SHORT, SHORT, LONG] * 400
    feed(sparseais.nmea_sink(str(log)), map(burst, payloads))
    assert log.read_bytes().decode() == "before\n" + nmea(payloads)


def test_failed_bursts_and_other_messages_are_skipped(tmp_path):
    sink = sparseais.nmea_sink(str(tmp_path / "log"))
    feed(sink, [burst(b""), pmt.intern("hello"), burst(SHORT, "Z"), burst(SHORT)])
    assert (tmp_path / "log").read_bytes().decode() == nmea([SHORT])


@pytest.mark.parametrize("live", [False, True])
def test_tag_blocks_carry_only_a_true_time(tmp_path, live):
    sink = sparseais.nmea_sink(str(tmp_path / "log"), tag="pier", live=live)
    start = int(time.time())
    feed(sink, [burst(SHORT, unix_time=1700000000.7), burst(SHORT)])
    dated, undated = (tmp_path / "log").read_text().splitlines()
    assert dated.startswith("\\s:pier,c:1700000000*")
    stamp = re.match(r"\\s:pier(?:,c:(\d+))?\*", undated)[1]
    assert start - 1 <= int(stamp) <= time.time() if live else stamp is None


def test_udp_to_localhost_reaches_ipv4_with_a_sentence_per_datagram():
    with udp_listener() as listener:
        sink = sparseais.nmea_sink(f"udp://localhost:{listener.getsockname()[1]}")
        feed(sink, [burst(LONG), burst(SHORT)])
        expected = nmea([LONG, SHORT]).splitlines(keepends=True)
        assert [listener.recv(200).decode() for _ in expected] == expected


def test_udp_outlasts_its_listener():
    with udp_listener() as listener:
        address = listener.getsockname()
    sink = sparseais.nmea_sink(f"udp://127.0.0.1:{address[1]}")
    feed(sink, [burst(LONG)] * 5)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(address)
        listener.settimeout(30)
        feed(sink, [burst(SHORT)])
        assert listener.recv(200).decode() == nmea([SHORT])


def test_tcp_serves_a_hundred_clients():
    sink = sparseais.nmea_sink(f"tcp://{(port := free_port())}")
    clients = [connect(port) for _ in range(100)]
    feed(sink, map(burst, [LONG, SHORT] * 20))
    for client in clients:
        with client:
            assert read_lines(client, 80) == nmea([LONG, SHORT] * 20)


def test_tcp_stays_on_loopback_unless_told():
    sink = sparseais.nmea_sink(f"tcp://{(port := free_port())}")
    with open("/proc/net/tcp") as table:
        bound = [row.split()[1] for row in table if row.split()[3] == "0A"]
    assert [address for address in bound if address.endswith(f":{port:04X}")] == [
        f"0100007F:{port:04X}"
    ]
    del sink


def test_clients_that_stall_talk_or_leave_cost_the_others_nothing():
    server = ServerLink(address_of(str(port := free_port()), serve=True))
    stalled, talker, leaver = (connect(port) for _ in range(3))
    leaver.close()
    text = nmea([LONG] * 100)
    rounds = 16_000_000 // len(text)
    for _ in range(rounds):
        talker.sendall(b"$GPRMC,\r\n" * 100)
        server.send([("", text.encode())])
        assert read_lines(talker, 300) == text
    with stalled, stalled.makefile("rb") as stream:
        received = stream.read().decode()
    assert 0 < len(received) < rounds * len(text)
    assert (text * rounds).startswith(received)


@pytest.fixture
def pipe(tmp_path):
    """A named pipe, and its reading end."""
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        os.set_blocking(reader.fileno(), True)
        yield str(path), reader


def test_a_live_sink_drops_whole_messages_when_its_pipe_stalls(pipe):
    path, reader = pipe
    sink = sparseais.nmea_sink(path, live=True)
    feed(sink, [burst(LONG)] * 15_000)
    assert 14_000 < sink.missed() < 15_000
    received = []
    thread = threading.Thread(target=lambda: received.append(reader.read()))
    thread.start()
    sink.set_live(False)
    sink.write([])
    kept = 15_000 - sink.missed()
    del sink
    gc.collect()
    thread.join()
    assert 5_000 < kept < 15_000
    assert received == [nmea([LONG] * kept).encode()]


def test_a_full_disk_is_reported():
    sink = sparseais.nmea_sink("/dev/full")
    feed(sink, [burst(SHORT)])
    assert sink.error() == errno.ENOSPC


@pytest.mark.parametrize(
    "destination",
    ["udp://10110", "udp://localhost", "udp://localhost:0", "tcp://70000", "tcp://", "tcp://1x"],
)
def test_a_wrong_address_is_refused(destination):
    with pytest.raises(ValueError, match="HOST:PORT"):
        sparseais.nmea_sink(destination)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(ValueError, match=f"{port}: Address already in use"):
            sparseais.nmea_sink(f"tcp://{port}")


def as_json(folder, pdus):
    feed(sparseais.json_sink(str(folder / "log")), pdus)
    text = (folder / "log").read_text()
    assert "NaN" not in re.sub(r'"(?:[^"\\]|\\.)*"', "", text)
    return records(text)


def test_json_names_the_fields(tmp_path):
    (sentence,) = pyais.encode_dict({"type": 1, "mmsi": 366941020, "lat": 42.35, "lon": -71.0})
    ((payload, _),) = sparseais.read_nmea(sentence)
    heard = {"toa_s": 1.25, "snr_db": 12.34, "freq_offset_hz": -6500.01}
    located = {"position_check": "mismatch", "bearing_deg": 359.9999, "bearing_sigma_deg": 0.25}
    plain, unsure, sure = as_json(
        tmp_path,
        [
            burst(payload, "B", **heard),
            burst(payload, position_check="unknown", bearing_deg=float("nan")),
            burst(payload, **located),
        ],
    )
    assert plain["nmea"] == sparseais.NmeaWriter().sentences(payload, "B")
    expected = {"channel": "B", "mmsi": 366941020, "type": 1, "lat": 42.35, "lon": -71.0}
    expected |= {"toa_s": 1.25, "snr_db": 12.3, "freq_offset_hz": -6500.0}
    assert expected.items() <= plain.items()
    assert not {*located, "unix_time"} & plain.keys()
    assert [unsure[key] for key in located] == ["unknown", None, None]
    assert [sure[key] for key in located] == ["mismatch", 0, 0.25]


def test_json_has_every_measurement_of_a_burst_and_invents_none(tmp_path):
    heard = sparseais.Burst.from_message(SHORT, "C")
    bare = heard.to_pdu()
    heard.unix_ns, heard.sample = 1_700_000_000_123_456_789, 1 << 40
    heard.clock_sigma_s, heard.toa_sigma_s, heard.level_dbfs = 0.05, 4.34e-7, -31.26
    heard.station, heard.slot, heard.aided = "Île", 0, True
    logged, full = as_json(tmp_path, [bare, heard.to_pdu()])
    expected = {"unix_ns": heard.unix_ns, "sample": 1 << 40, "toa_sigma_s": 4.34e-7, "slot": 0}
    expected |= {"level_dbfs": -31.3, "station": "Île", "clock_sigma_s": pytest.approx(0.05)}
    assert {key: full[key] for key in expected} == expected
    assert (full["channel"], full["aided"]) == ("C", True)
    assert not {*expected, "snr_db", "freq_offset_hz", "unix_time"} & logged.keys()


@given(st.lists(st.binary(min_size=5, max_size=133), min_size=1, max_size=30))
def test_any_payload_gives_a_line_of_json(tmp_path_factory, payloads):
    lines = as_json(tmp_path_factory.mktemp("json"), [burst(payload) for payload in payloads])
    assert [line["type"] for line in lines] == [payload[0] >> 2 for payload in payloads]
    heard = sparseais.read_nmea("\n".join(text for line in lines for text in line["nmea"]))
    assert [payload for payload, _ in heard] == payloads


def test_a_cut_off_log_does_not_spoil_the_next_sentence(tmp_path):
    (log := tmp_path / "log").write_text("!AIVDM,1,1")
    feed(sparseais.nmea_sink(log), [burst(SHORT)])
    assert log.read_bytes().decode() == "!AIVDM,1,1\r\n" + nmea([SHORT])


def test_a_malformed_burst_costs_no_other_its_json(tmp_path):
    meta = {"payload": np.frombuffer(SHORT, np.uint8), "toa_s": "soon"}
    malformed = pmt.cons(pmt.to_pmt(meta), pmt.PMT_NIL)
    feed(sparseais.json_sink(tmp_path / "log"), [burst(SHORT), malformed] * 50)
    assert len((tmp_path / "log").read_text().splitlines()) == 50


def test_a_queued_line_of_json_takes_little_more_than_its_length():
    tracemalloc.start()
    lines = [json_line({"text": "x" * 400}) for _ in range(100)]
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert taken < 2 * sum(map(len, lines))


def test_extra_must_be_a_dictionary():
    with pytest.raises(TypeError, match="extra"):
        sparseais.json_sink(extra=5)
