# SPDX-License-Identifier: GPL-3.0-or-later
"""A station's memory over a day of real traffic with every feature on, played fast.

A real log is put back on a simulated air, lap after lap, and piped into `sparseais listen`. The
ships get new MMSIs every few laps, so that they come and go. All servers are on loopback.
"""

import argparse
import fcntl
import math
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.simulation import slotted_log
from timing import COMMAND

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.lines import connect, free_port
from support.servers import MOSQUITTO, mosquitto, web_server

RATE = 96_000
FRAME_SLOTS = 2250
# Of the Irish Sea's log.
PLACE = 53.8, -4.8
# Ships stay for 2.3 hours on average in the log of Guernsey, and 3.1 in that of the Baltic.
STAY_H = 2.7
PAGES = ("", "api/ships.geojson", "api/status", "metrics")
Messages = list[tuple[bytes, str, int]]


def renamed(payload: bytes, lap: int, stay: int) -> bytes:
    """A ship's MMSI is bits 8 to 37. Base stations and aids to navigation keep theirs."""
    bits = int.from_bytes(payload[1:5])
    if 200_000_000 <= (mmsi := bits >> 2) < 800_000_000:
        mmsi += (mmsi + 7919 * ((lap + mmsi) // stay)) % 10**6 - mmsi % 10**6
    return payload[:1] + (mmsi << 2 | bits & 3).to_bytes(4) + payload[5:]


def minutes_of_air(messages: Messages, lap: int, stay_h: float) -> Iterator[np.ndarray]:
    minutes = math.ceil(messages[-1][2] / FRAME_SLOTS)
    stay = max(1, round(60 * stay_h / minutes))
    scene = sparseais.Scene(
        sample_rate=RATE,
        seconds=60 * minutes,
        seed=lap + 1,
        messages=[(renamed(payload, lap, stay), *rest) for payload, *rest in messages],
        ebn0_db=6,
        ebn0_span_db=25,
    )
    simulator = sparseais.Simulator(scene)
    for _ in range(minutes):
        parts = simulator.read(60 * RATE)[0].view(np.float32)
        parts *= 32767
        yield parts.astype("<i2")


def resident_mb(pid: int, key: str = "VmRSS") -> float:
    kib = Path(f"/proc/{pid}/status").read_text().split(f"{key}:")[1].split()[0]
    return int(kib) * 1024 / 1e6


def await_idle(pid: int) -> None:
    """In real time each burst is dealt with before the next. Queues must not fill with haste."""

    def is_running(task: Path) -> bool:
        with suppress(OSError):
            return (task / "stat").read_text().rpartition(") ")[2][0] in "RD"
        return False

    while any(map(is_running, Path(f"/proc/{pid}/task").iterdir())):
        time.sleep(0.02)


class Drain(threading.Thread):
    """Counts a stream's lines."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self.stream, self.lines = stream, 0
        self.start()

    def run(self) -> None:
        while piece := os.read(self.stream.fileno(), 1 << 16):
            self.lines += piece.count(b"\n")


def options_for(folder: Path, servers: ExitStack) -> list[str]:
    (folder / "station.toml").write_text(
        f'name = "pier"\nlatitude = {PLACE[0]}\nlongitude = {PLACE[1]}\n'
    )
    plotter = servers.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    plotter.bind(("127.0.0.1", 0))
    aggregator, broker = servers.enter_context(web_server()), free_port()
    if MOSQUITTO:
        servers.enter_context(mosquitto(folder, broker, "allow_anonymous true"))
    return [
        *("--station", f"{folder}/station.toml", "--json"),
        *("--archive", f"{folder}/bursts.sqlite", "--keep", "6h", "-o", f"{folder}/%F.csv.gz"),
        *("--udp", f"127.0.0.1:{plotter.getsockname()[1]}"),
        *("--send", f"http://127.0.0.1:{aggregator.port}/#period=1s&gzip=true"),
        *("--send", f"mqtt://127.0.0.1:{broker}/ais#every=30s&plausible=true"),
        # Nothing answers here, so its queue stays full.
        *("--send", f"tcp://127.0.0.1:{free_port()}"),
    ]


def run(log: Path, hours: float, stay_h: float, folder: Path, servers: ExitStack) -> None:
    messages: Messages = slotted_log(log, 3600 * hours)
    web, served = free_port(), free_port()
    arguments = ["listen", "-", "--rate", str(RATE), "--format", "cs16", "--web", str(web)]
    arguments += ["--tcp", str(served), *options_for(folder, servers)]
    environment = {**os.environ, "STATE_DIRECTORY": str(folder)}
    with open(folder / "journal", "wb") as journal:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": journal}
        station = servers.enter_context(
            subprocess.Popen([*COMMAND, *arguments], env=environment, **pipes)
        )
    # Each minute takes fewer wake-ups.
    fcntl.fcntl(station.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
    heard = Drain(station.stdout)
    client = servers.enter_context(connect(served))
    client.setblocking(True)
    Drain(servers.enter_context(client.makefile("rb")))
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    began, memory = time.monotonic(), []
    air = (minute for lap in range(10**6) for minute in minutes_of_air(messages, lap, stay_h))
    for minute in range(1, round(60 * hours) + 1):
        station.stdin.write(next(air))
        await_idle(station.pid)
        memory.append(resident_mb(station.pid))
        if minute % 10 == 1:
            for page in PAGES:
                browser.open(f"http://127.0.0.1:{web}/{page}").read()
        if minute % 60 == 0:
            low, high = min(memory[-60:]), max(memory[-60:])
            print(f"hour {minute // 60:2}: {low:.0f} to {high:.0f} MB, {heard.lines:,} messages")
    peak = resident_mb(station.pid, "VmHWM")
    station.stdin.close()
    *_, usage = os.wait4(station.pid, 0)
    heard.join()

    settled = memory[len(memory) // 2 :]
    growth = 60 * np.polyfit(range(len(settled)), settled, 1)[0]
    print(*(folder / "journal").read_text().splitlines()[-6:], sep="\n")
    print(
        f"{hours:g} h of {log.name}: {heard.lines:,} messages in {time.monotonic() - began:.0f} s "
        f"and {usage.ru_utime + usage.ru_stime:.0f} s of CPU; memory at most {peak:.0f} MB, "
        f"and {growth:+.2f} MB an hour in the second half"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one hour")
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--log", type=Path, help="[irish-sea.nmea.gz in SPARSEAIS_TRAFFIC]")
    parser.add_argument(
        "--stay", type=float, default=STAY_H, help="hours for which a ship is heard"
    )
    options = parser.parse_args()
    log = options.log or Path(os.environ.get("SPARSEAIS_TRAFFIC", ""), "irish-sea.nmea.gz")
    if not log.is_file():
        print("skipped: give --log, or set SPARSEAIS_TRAFFIC")
        return
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        run(log, 1 if options.quick else options.hours, options.stay, Path(folder), servers)


if __name__ == "__main__":
    main()
