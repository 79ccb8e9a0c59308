# SPDX-License-Identifier: GPL-3.0-or-later
import json
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack

import pytest
from gnuradio import sparseais
from gnuradio.sparseais.feeds import feed as feed_module
from gnuradio.sparseais.feeds import sockets
from gnuradio.sparseais.flowgraph import Outputs, Settings
from support.lines import connect, feed, free_port, udp_listener
from support.servers import LineServer, message, run, wait_until, web_server


def sending(*urls, live=True, **settings):
    return Outputs(Settings(stdout=False, send=urls, **settings), live)


def ships(*numbers):
    return [message(mmsi=number) for number in numbers]


def senders(server):
    return [json.loads(line)["mmsi"] for line in server.lines]


def test_each_feed_has_its_own_format_tag_and_filter():
    with LineServer() as plain, LineServer() as tagged, LineServer() as names:
        outputs = sending(
            f"tcp://127.0.0.1:{plain.port}#tag=",
            f"tcp://127.0.0.1:{tagged.port}",
            f"tcp://127.0.0.1:{names.port}#format=json&types=5&tag=mole",
            tag="pier",
        )
        run(outputs, [message({"unix_time": 1.7e9}), message(type=5, shipname="TERN")])
        wait_until(lambda: [len(each.lines) for each in (plain, tagged, names)] == [3, 3, 1])
    assert [line[:6] for line in plain.lines] == ["!AIVDM"] * 3
    assert tagged.lines[0].startswith("\\s:pier,c:1700000000*")
    record = json.loads(names.lines[0])
    assert (record["shipname"], record["nmea"][0][:7]) == ("TERN", "\\s:mole")
    assert [(each.sent, each.filtered) for each in outputs.status()] == [(2, 0), (2, 0), (1, 1)]


def test_a_feed_keeps_the_newest_while_its_server_is_away():
    port = free_port()
    outputs = sending(f"tcp://127.0.0.1:{port}#format=json&queue=3")
    run(outputs, ships(1, 2, 3, 4, 5))
    (status,) = outputs.status()
    assert (status.state, status.queued, status.dropped) == ("down", 3, 2)
    assert status.error == "Connection refused"
    with LineServer(port) as first:
        wait_until(lambda: senders(first) == [3, 4, 5])
    with LineServer(port) as second:
        run(outputs, ships(6))
        wait_until(lambda: senders(second) == [6])
    wait_until(lambda: outputs.status()[0].sent == 4)
    assert (outputs.status()[0].state, outputs.status()[0].reconnections) == ("up", 2)
    news = outputs.news()
    assert "Connection refused" in news[0] and news[1].endswith("is back")
    assert list(outputs.losses()) == [f"tcp://127.0.0.1:{port} missed 2 messages"]


def test_stale_messages_are_dropped():
    outputs = sending(f"tcp://127.0.0.1:{(port := free_port())}#max_age=0.01")
    run(outputs, ships(1, 2))
    threading.Event().wait(0.02)
    with LineServer(port):
        wait_until(lambda: outputs.status()[0].dropped == 2)
    assert outputs.status()[0].sent == 0


def test_a_recording_waits_for_a_small_queue():
    with LineServer() as server:
        outputs = sending(f"tcp://127.0.0.1:{server.port}#queue=10", live=False)
        run(outputs, ships(1) * 3000)
        wait_until(lambda: len(server.lines) == 3000)
    assert outputs.undelivered() is None


def test_ten_dead_feeds_delay_none_of_ten_others(monkeypatch):
    """The dead ones never come to an end by themselves, so any wait for them would hang."""
    real_look_up, ended = socket.getaddrinfo, threading.Event()

    def look_up(host, *args, **options):
        if host == "stuck.invalid":
            ended.wait()
            raise socket.gaierror("no answer")
        return real_look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(feed_module, "LAST_CHANCE_S", 0.05)
    for module in ("sockets", "posting", "mqtt"):
        monkeypatch.setattr(f"gnuradio.sparseais.feeds.{module}.TIMEOUT_S", 1000)
    with ExitStack() as stack:
        stack.callback(ended.set)
        living = [stack.enter_context(LineServer()) for _ in range(9)]
        web = stack.enter_context(web_server())
        mute = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        dead = [
            *(f"{scheme}://stuck.invalid:1" for scheme in ("udp", "tcp", "http", "mqtt")),
            *(f"{scheme}://127.0.0.1:{mute}" for scheme in ("http", "mqtt")),
            *(f"{scheme}://127.0.0.1:{free_port()}" for scheme in ("tcp", "tcp", "http", "mqtt")),
        ]
        outputs = sending(
            *(f"{url}#queue=50" for url in dead),
            *(f"tcp://127.0.0.1:{server.port}" for server in living),
            f"http://127.0.0.1:{web.port}#format=nmea&period=0",
        )
        run(outputs, ships(1) * 500)
        wait_until(lambda: [each.sent for each in outputs.status()] == [0] * 10 + [500] * 10)
        wait_until(lambda: all(len(server.lines) == 500 for server in living))
        for status in outputs.status()[:10]:
            assert status.queued <= 100 and status.queued + status.dropped == 500


def test_udp_goes_on_while_its_name_is_looked_up_again(monkeypatch):
    with udp_listener() as first, udp_listener() as second:
        sink = sparseais.nmea_sink(f"udp://127.0.0.1:{first.getsockname()[1]}", live=True)
        wait_until(lambda: sink.status().state == "up")
        answered = threading.Event()
        monkeypatch.setattr(sockets, "LOOK_UP_EVERY_S", 0)
        monkeypatch.setattr(
            sockets, "_look_up", lambda *_: answered.wait() and (second.family, address)
        )
        address = second.getsockname()
        feed(sink, ships(1))
        assert first.recv(100).startswith(b"!AIVDM")
        answered.set()
        second.settimeout(0.05)

        def moved():
            feed(sink, ships(1))
            try:
                return second.recv(100)
            except TimeoutError:
                return False

        wait_until(moved)


GPSD = shutil.which("gpsd") or shutil.which("gpsd", path="/usr/sbin")


@pytest.mark.skipif(not GPSD, reason="gpsd is not installed")
def test_gpsd_reads_a_feed():
    url, port = f"udp://127.0.0.1:{free_port()}", free_port()
    with subprocess.Popen([GPSD, "-N", "-n", "-b", "-S", str(port), url]) as gpsd:
        try:
            with connect(port) as client, client.makefile("rb") as stream:
                client.sendall(b'?WATCH={"enable":true,"json":true};\n')
                reports = map(json.loads, stream)
                next(report for report in reports if report["class"] == "WATCH")
                feed(sparseais.feed_sink(f"{url}#types=5"), [*ships(1), message(type=5, imo=77)])
                heard = next(report for report in reports if report["class"] == "AIS")
        finally:
            gpsd.kill()
    assert (heard["type"], heard["imo"]) == (5, 77)


def test_tls_reaches_a_server_that_it_trusts(tls):
    with LineServer(context=tls.context) as server:
        outputs = sending(f"tls://127.0.0.1:{server.port}#ca={tls.cert}&format=json", live=False)
        run(outputs, ships(1))
        run(outputs, ships(2))
        wait_until(lambda: senders(server) == [1, 2])


@pytest.mark.parametrize("url", ["tls://127.0.0.1:{port}", "tls://localhost:{port}#ca={cert}"])
def test_tls_sends_nothing_to_a_stranger(tls, url):
    with LineServer(context=tls.context) as server:
        outputs = sending(url.format(port=server.port, cert=tls.cert), live=False)
        run(outputs, ships(1))
        assert "certificate verify failed" in outputs.undelivered()
    assert not server.lines
