# SPDX-License-Identifier: GPL-3.0-or-later
"""A station says when it is deaf and why, once, and when that ends."""

import random
import re
import socket
import struct
import time
from types import SimpleNamespace

import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.flowgraph import Source, monitor
from gnuradio.sparseais.flowgraph.health import Health, Input, Totals
from support.listening import Process, wait_until

#: What each second adds, of 1,000 watched samples.
SOUND = {"messages": 3, "level_db": -25}
TROUBLES = {
    "dead": {"dead": 1000, "level_db": -300},
    "clipped": {"messages": 2, "clipped": 300, "level_db": -2},
    "low": {"messages": 1, "level_db": -55},
    "noise": {"level_db": -25},
}


def lines_for(seconds, described=None):
    """When each line came, and the state that it announced."""
    health, now, lines = Health(described or Input()), Totals(), []
    for second in seconds:
        now = now._replace(
            seconds=now.seconds + 1,
            watched=now.watched + 1000,
            energy=now.energy + 1000 * 10 ** (second["level_db"] / 10),
            **{k: getattr(now, k) + second.get(k, 0) for k in ("messages", "dead", "clipped")},
        )
        if health.update(now):
            lines.append((now.seconds, health.state))
    return lines


@pytest.mark.parametrize("before", [0, 10, 7200])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_one_line_when_it_begins_and_one_when_it_ends(trouble, before):
    seconds = [SOUND] * before + [TROUBLES[trouble]] * 300 + [SOUND] * 300
    (began, state), (ended, after) = lines_for(seconds, Input(step=1 / 128))
    assert (state, after) == (trouble, "ok")
    assert before < began < before + 28 and before + 300 < ended < before + 328


def test_a_fall_in_level_shows_without_a_converter():
    assert [s for _, s in lines_for([SOUND] * 60 + [TROUBLES["low"]] * 60)] == ["low"]


def test_the_end_of_interference_is_no_fault():
    assert lines_for([SOUND] * 60 + [{**SOUND, "level_db": 0}] * 600 + [SOUND] * 60) == []


@pytest.mark.parametrize("mean_gap_s", [2, 10, 180, 3600])
def test_a_quiet_coast_is_not_nagged(mean_gap_s):
    chance = random.Random(1)
    day = [{**SOUND, "messages": chance.random() < 1 / mean_gap_s} for _ in range(86_400)]
    assert len(lines_for(day)) <= 8


def test_a_trouble_that_comes_and_goes_is_told_less_and_less():
    assert len(lines_for(([TROUBLES["clipped"]] * 20 + [SOUND] * 40) * 200)) <= 13


def test_a_pipe_that_stalls_is_told_of(monkeypatch):
    now, heard, lines = [0.0], sparseais.receiver(96e3).status(), []
    monkeypatch.setattr(monitor, "time", SimpleNamespace(monotonic=lambda: now[0]))
    status = SimpleNamespace(**{key: getattr(heard, key) for key in dir(heard) if key[0] != "_"})
    pipe = Source("pipe", [], 96e3, live=True, piped=True)
    watch = monitor.Monitor(pipe, SimpleNamespace(status=lambda: status), "", lines.append)
    states = []
    for now[0] in range(1, 41):
        status.samples += 0 if 5 < now[0] < 35 else 96_000
        watch.look()
        states.append(watch.status()["health"])
    assert [second for second, state in enumerate(states, 1) if state == "down"] == [*range(15, 35)]
    assert len(lines) == 2 and "no samples" in lines[0]


def test_listen_tells_of_each_trouble_and_gives_statistics(command):
    ships = sparseais.simulate(seconds=1, ships=0, load=0.1, ebn0_db=20).samples
    ships = ships * (0.1 / np.median(np.abs(ships)))
    noise = np.random.default_rng(1).normal(0, 0.08, 2 * len(ships)).astype("f4").view("c8")
    troubles = {
        "dead": 0 * ships,
        "clipping": 30 * ships,
        "too low": ships / 31.6,
        "only noise": noise,
    }

    def play(samples, until, times=1):
        data = np.clip(np.rint(samples.view("f4") * 127.5 + 127.5), 0, 255).astype("u1").tobytes()
        for second in range(2000):
            if listener.stderr.count(until) >= times:
                return second
            listener.process.stdin.buffer.write(data)
            time.sleep(0.01 if second < 60 else 0)

    with Process([*command, "listen", "-", "--rate", "96k", "--format", "cu8"]) as listener:
        for number, (word, samples) in enumerate(troubles.items()):
            play(samples, word)
            play(ships, " now, after", number + 1)
        play(noise, " min (")
        listener.end()
    lines = [line for line in listener.stderr.splitlines() if " min (" not in line]
    assert all(word in line for word, line in zip(troubles, lines[:8:2], strict=True)), lines
    assert all(" now, after" in line for line in lines[1:8:2]), lines
    assert re.search(r"\d+ messages in \d+ min \(\d+/min\).*noise -\d+\.\d dBFS", listener.stderr)


def test_a_radio_takes_a_fraction_of_a_ppm_and_tells_when_it_dies(command):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        source = f"rtl_tcp://127.0.0.1:{server.getsockname()[1]}"
        arguments = [*command, "listen", source, "--ppm", "-2.5", "-q"]
        with Process(arguments) as listener, server.accept()[0] as dongle:
            dongle.sendall(struct.pack(">4sII", b"RTL0", 5, 29))

            def told():
                dongle.sendall(b"\x7f" * 576_000)
                return "the input is dead" in listener.stderr

            wait_until(told, lambda: listener.stderr)
            listener.end()
    assert listener.stderr.count("\n") == 1
