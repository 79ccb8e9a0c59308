# SPDX-License-Identifier: GPL-3.0-or-later
"""A process that is fed, read, stalled and stopped as a station's is."""

import fcntl
import json
import os
import shutil
import signal
import struct
import subprocess
import termios
import threading
import time

import pytest
from gnuradio import gr
from gnuradio.sparseais.flowgraph import Chain, Outputs, Settings, Source
from gnuradio.sparseais.recordings import open_recordings
from support.lines import BURSTS, connect, free_port, read_lines
from support.recordings import decode


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def unread(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]


@pytest.fixture(scope="module")
def long_file(harbour, tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long_96k.cs16"
    path.write_bytes(harbour.data * 40)
    return path


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_flushes_everything_and_exits_0(start, harbour, tmp_path, number):
    process = start("decode", "-", *harbour.raw, "--output", tmp_path / "log")
    assert process.stdin.write(harbour.data) == len(harbour.data)
    wait_until(lambda: not unread(process.stdin))
    process.send_signal(number)
    assert process.wait(30) == 0
    assert (
        process.stdout.read().decode() == (tmp_path / "log").read_bytes().decode() == harbour.nmea
    )
    assert "messages in 3.0 s" in process.stderr.read().decode()


@pytest.mark.parametrize("files", [1, 3])
def test_a_signal_ends_a_run_whose_reader_has_stalled(start, long_file, files):
    process = start("decode", *[long_file] * files, "--json")
    wait_until(lambda: unread(process.stdout) > 30_000)
    process.terminate()
    assert process.wait(30) == 0
    assert all(json.loads(line)["mmsi"] for line in process.stdout.read().splitlines())
    assert b"standard output missed" in process.stderr.read()


def test_a_slow_reader_loses_nothing(start, long_file):
    process = start("decode", long_file)
    wait_until(lambda: unread(process.stdout) > 30_000)
    time.sleep(0.5)
    assert process.communicate()[0].decode() == decode(long_file)


def test_it_ends_quietly_when_its_reader_leaves(start, harbour):
    process = start("decode", "-", *harbour.raw, "--quiet")
    process.stdout.close()
    process.stdin.write(harbour.data)
    assert (process.wait(30), process.stderr.read()) == (0, b"")


def test_other_outputs_outlast_a_reader_that_leaves(start, long_file, tmp_path):
    process = start("decode", long_file, "--output", tmp_path / "log")
    process.stdout.close()
    assert process.wait(60) == 0
    assert (tmp_path / "log").read_bytes().decode() == decode(long_file)


def test_a_live_station_outlasts_a_full_disk(start, harbour):
    process = start("listen", "-", *harbour.raw, "--output", "/dev/full")
    process.stdin.write(harbour.data)
    assert b"cannot write to /dev/full: No space left" in process.stderr.readline()
    out, err = process.communicate()
    assert (process.returncode, out.decode()) == (0, harbour.nmea)
    assert f"/dev/full missed {len(harbour.made.sent)} messages" in err.decode()


class Gate(gr.basic_block):
    """Holds up its first message until it is opened."""

    def __init__(self):
        super().__init__("gate", None, None)
        self.open = threading.Event()
        self.count = 0
        self.message_port_register_in(BURSTS)
        self.set_msg_handler(BURSTS, self.take)

    def take(self, _):
        self.open.wait()
        self.count += 1


def test_reading_waits_for_a_slow_block(long_file):
    source, gate = Source.of(*open_recordings(long_file)), Gate()
    chain = Chain(source, Outputs(Settings(stdout=False)), [gate])
    seen = []

    def tick():
        seen.append(source.progress())
        if len(seen) > 3 and seen[-1] == seen[-3] > 0 and not gate.open.is_set():
            gate.held_at = seen[-1]
            gate.open.set()

    chain.run(tick)
    status = chain.receiver.status()
    assert gate.held_at < 0.3
    assert gate.count == status.messages + status.failed_bursts > 3000


def test_a_tcp_client_gets_every_sentence(start, harbour):
    process = start("decode", "-", *harbour.raw, "--json", "--tcp", port := free_port())
    with connect(port) as client:
        process.communicate(harbour.data)
        assert read_lines(client, 10_000) == harbour.nmea


GPSD = shutil.which("gpsd") or shutil.which("gpsd", path="/usr/sbin")


@pytest.mark.skipif(not GPSD, reason="gpsd is not installed")
def test_gpsd_as_a_client(start, harbour):
    process = start("decode", "-", *harbour.raw, "--no-stdout", "--tcp", ours := free_port())
    connect(ours).close()
    theirs = free_port()
    gpsd = subprocess.Popen([GPSD, "-N", "-n", "-b", "-S", str(theirs), f"tcp://127.0.0.1:{ours}"])
    try:
        with connect(theirs) as client, client.makefile("rb") as stream:
            client.sendall(b'?WATCH={"enable":true,"json":true,"split24":true};\n')
            reports = map(json.loads, stream)
            next(report for report in reports if report["class"] == "WATCH")
            process.stdin.write(harbour.data)
            process.stdin.close()
            ships = (report["mmsi"] for report in reports if report["class"] == "AIS")
            heard = [next(ships) for _ in harbour.made.sent]
    finally:
        gpsd.kill()
        gpsd.wait()
    assert sorted(heard) == sorted(burst.mmsi for burst in harbour.made.sent)


@pytest.fixture(scope="module")
def long_archive(cli, harbour, tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "harbour.sqlite"
    cli("decode", harbour.path, "--archive", path)
    return path


@pytest.mark.parametrize("kind", ["long_file", "long_archive"])
def test_real_time_keeps_the_pace_and_ends_on_a_signal(start, kind, request):
    path = request.getfixturevalue(kind)
    began = time.monotonic()
    process = start("decode", path, "--real-time", "--json")
    while json.loads(process.stdout.readline())["toa_s"] < 1.2:
        pass
    assert time.monotonic() - began > 1
    process.terminate()
    rest = process.communicate()[0].splitlines()
    assert process.returncode == 0
    assert all(json.loads(line)["toa_s"] < time.monotonic() - began for line in rest)


def test_a_pipe_is_dated_and_its_bursts_name_the_station(start, harbour, tmp_path):
    (tmp_path / "s.toml").write_text('name = "North pier"\n[array]\npositions = [[0, 0]]')
    process = start("listen", "-", *harbour.raw, "--json", "--station", tmp_path / "s.toml")
    records = [json.loads(line) for line in process.communicate(harbour.data)[0].splitlines()]
    assert {record["station"] for record in records} == {"North pier"}
    assert all(abs(record["unix_time"] - time.time()) < 100 for record in records)


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        (["listen", "--tag", "pier"], ["pier.memory"]),
        (["listen", "--tag", "pier", "--no-memory"], []),
        (["listen"], []),
        (["decode", "--tag", "pier"], []),
    ],
)
def test_only_a_named_live_pipe_keeps_its_memory_unasked(
    start, harbour, tmp_path, arguments, files
):
    process = start(
        *arguments, "-", *harbour.raw, env={**os.environ, "STATE_DIRECTORY": str(tmp_path)}
    )
    process.communicate(harbour.data)
    assert (process.returncode, os.listdir(tmp_path)) == (0, files)


def test_a_foreign_memory_file_is_named_and_left_alone(cli, harbour, tmp_path):
    (tmp_path / "notes").write_text("mine")
    done = cli("decode", harbour.path, "--memory-file", tmp_path / "notes", "-q")
    assert done.stderr.count("is no ship memory") == 1
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_memory_does_not_replace_an_output(cli, harbour, tmp_path):
    arguments = "-o", tmp_path / "new", "--memory-file", tmp_path / "new"
    assert "--memory-file must not" in cli("decode", harbour.path, *arguments, fails=True).stderr
