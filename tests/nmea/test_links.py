# SPDX-License-Identifier: GPL-3.0-or-later
"""`listen` on live NMEA."""

import json
import os
import pty
import signal
import socket
import termios
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest
from support.lines import free_port
from support.listening import Listener, wait_until
from support.sentences import NOON, report, tagged


def await_ships(listener, *ships):
    wait_until(
        lambda: [m["mmsi"] for m in listener.messages] == list(ships), lambda: listener.stderr
    )


def test_tcp_comes_back_and_no_line_spans_the_break(command):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        with Listener(command, f"tcp://127.0.0.1:{server.getsockname()[1]}") as listener:
            with server.accept()[0] as first:
                first.sendall(f"{report(1)}\r\n{report(2)[:20]}".encode())
            with server.accept()[0] as second:
                second.sendall(f"{report(2)[20:]}\r\n{tagged(f'c:{NOON}', report(3))}\r\n".encode())
                await_ships(listener, 1, 3)
                listener.end(signal.SIGHUP)
    assert [m["unix_time"] for m in listener.messages] == [
        pytest.approx(time.time(), abs=200),
        NOON,
    ]
    assert "the connection ended. Trying again." in listener.stderr
    assert listener.count("reconnections") == 1


def test_udp_takes_sentences_with_no_line_end_and_cut_ones(command):
    port = free_port()
    with (
        Listener(command, f"udp://{port}") as listener,
        socket.socket(type=socket.SOCK_DGRAM) as out,
    ):

        def heard():
            out.sendto(report(1).encode(), ("127.0.0.1", port))
            return listener.lines

        wait_until(heard, lambda: listener.stderr)
        for piece in (report(2)[:30], report(2)[30:] + "\r\n"):
            out.sendto(piece.encode(), ("127.0.0.1", port))
        wait_until(lambda: listener.messages[-1]["mmsi"] == 2, lambda: listener.lines)
        listener.end()
    assert f"udp://127.0.0.1:{port}: " in listener.stderr


def test_a_serial_receiver_may_be_plugged_in_late(command, tmp_path):
    receiver, port = pty.openpty()
    with Listener(command, f"serial:{tmp_path}/usb", "--baud", 4800) as listener:
        listener.await_remark("plug the receiver in")
        (tmp_path / "usb").symlink_to(os.ttyname(port))
        listener.await_remark("connected")
        os.write(receiver, b"\xff\x00" + report(7).encode() + b"\r\n")
        await_ships(listener, 7)
        assert termios.tcgetattr(port)[4] == termios.B4800
        listener.end()
    os.close(receiver)
    os.close(port)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tcp://localhost"], "HOST:PORT"),
        (["udp://10110", "--gain", "3"], "do not apply"),
        (["tcp://localhost:10110", "--tcp", "10110"], "its own messages"),
        (["serial:/dev/null"], "not a serial port"),
    ],
)
def test_a_wrong_link_is_named(cli, arguments, cause):
    assert cause in cli("listen", *arguments, fails=True).stderr


def test_the_map_tells_of_a_source_that_is_not_there_yet(command, tmp_path):
    web, absent = free_port(), f"kraken://127.0.0.1:{free_port()}"
    state = {**os.environ, "XDG_STATE_HOME": str(tmp_path)}
    with Listener(command, absent, "--web", web, env=state) as listener:
        listener.await_remark("Trying again")
        with closing(HTTPConnection("127.0.0.1", web)) as browser:
            browser.request("GET", "/api/status")
            status = json.load(browser.getresponse())
        listener.end()
    assert (status["source"], status["health"], status["messages"]) == (absent, "down", 0)
    assert "nothing answers" in status["health_text"]
