# SPDX-License-Identifier: GPL-3.0-or-later
"""The live map: what it costs a station, and how fast it is in Chromium."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from threading import Event, Thread
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.web.coast import tile_of
from listen import LISTEN, cpu_seconds, resident_mb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.browser import Browser
from support.sentences import encoded, tagged

RATE = 96_000
MESSAGES_PER_S = 35
PIECE_S = 0.025
WARM_UP_S = 4
BROWSERS, STALLED = 50, 10
# The Stockholm archipelago, whose coast is as heavy as any.
PLACE = (59.3, 18.8)
PAN = """const done = arguments[0], gaps = [], { map } = chart;
    let before = performance.now();
    const step = (now) => {
      gaps.push(now - before);
      before = now;
      gaps.length < 120 ? requestAnimationFrame(step) : done(gaps.slice(2));
    };
    map.panBy([250, 100], { animate: true, duration: 2.5 });
    requestAnimationFrame(step);"""


@contextmanager
def station(*options: str, web: bool) -> Iterator[tuple[Any, int, Path]]:
    """The process, which reads standard input; the map's port; and the file of its messages."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "heard.nmea")
        command = [*LISTEN, "-", *options, "--no-stdout", "-o", log, *["--web", str(port)] * web]
        environment = os.environ | {"XDG_STATE_HOME": folder}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, bufsize=0
        ) as process:
            yield process, port, log


def ask(port: int, path: str) -> bytes:
    with urlopen(Request(f"http://127.0.0.1:{port}/{path}")) as answer:
        return bytes(answer.read())


def watch(port: int, ending: Event) -> None:
    """Asks what a browser asks."""
    x, y = tile_of(PLACE, 9)
    for path in ("", "api/tracks", "api/signals", "metrics", f"coast/9/{x}/{y}", "coast/2/2/1"):
        ask(port, path)
    serial = 0
    while not ending.wait(0.2):
        changes = json.loads(ask(port, f"api/ships?since={serial}"))
        if changes["ships"] and not serial:
            ask(port, f"api/waveform/{changes['ships'][0]['mmsi']}")
        serial = changes["serial"]


@contextmanager
def browsers(port: int) -> Iterator[None]:
    ending = Event()
    watchers = [Thread(target=watch, args=(port, ending)) for _ in range(BROWSERS - STALLED)]
    with ExitStack() as stalled:
        for _ in range(STALLED):
            client = stalled.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", port))
            client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n" * 20)
        for watcher in watchers:
            watcher.start()
        try:
            yield
        finally:
            ending.set()
            for watcher in watchers:
                watcher.join()


def cost(seconds: float, names: list[str]) -> Iterator[str]:
    """The stations hear the same air at the same time, so that the machine treats them alike."""
    whole_s = WARM_UP_S + seconds
    scene = sparseais.simulate(whole_s, ships=300, load=MESSAGES_PER_S / 65, ebn0_span_db=15)
    samples = (scene.samples.view(np.float32) * 32767).astype("<i2").reshape(-1, 2)
    options = "--rate", str(RATE), "--format", "cs16"
    with ExitStack() as running:
        stations = [running.enter_context(station(*options, web=n != "no map")) for n in names]
        with ExitStack() as watching:
            began = time.monotonic()
            for number, piece in enumerate(np.array_split(samples, round(whole_s / PIECE_S))):
                time.sleep(max(0, began + number * PIECE_S - time.monotonic()))
                for process, _, _ in stations:
                    process.stdin.write(piece.tobytes())
                if number == round(WARM_UP_S / PIECE_S):
                    before = [cpu_seconds(process.pid) for process, _, _ in stations]
                    if "watched" in names:
                        watching.enter_context(browsers(stations[names.index("watched")][1]))
            after = [(cpu_seconds(each.pid), resident_mb(each.pid)) for each, _, _ in stations]
        for name, (process, _, log), start, (end, memory) in zip(
            names, stations, before, after, strict=True
        ):
            process.stdin.close()
            process.wait()
            score = scene.score(log.read_text())
            heard = f"{score.found} of {score.sent} messages at {score.sent / whole_s:.0f} a second"
            yield f"{name}: {(end - start) / seconds:.2%} of a core, {memory:.0f} MB, {heard}"


def speed(counts: list[int]) -> Iterator[str]:
    rng = np.random.default_rng(1)
    with Browser() as browser:
        for count in counts:
            with station("--format", "nmea", web=True) as (process, port, _):
                places = rng.normal(PLACE, (0.25, 0.6), (count, 2))
                courses = rng.uniform(0, 359, count)

                def send(
                    k: int, ago_s: float, places: Any = places, courses: Any = courses
                ) -> None:
                    angle = np.radians(courses[k % len(places)])
                    back = 5e-5 * ago_s * np.array([np.cos(angle), 2 * np.sin(angle)])
                    lat, lon = (places[k % len(places)] - back).tolist()
                    report = {
                        "lat": lat,
                        "lon": lon,
                        "speed": 11,
                        "course": float(np.degrees(angle)),
                    }
                    line = encoded(type=1, mmsi=265_000_000 + k, heading=511, **report)
                    process.stdin.write(
                        f"{tagged(f'c:{time.time() - ago_s:.0f}', line)}\n".encode()
                    )

                for ago_s in range(600, -1, -150):
                    for k in range(count):
                        send(k, ago_s)
                time.sleep(2)
                browser.open(f"http://127.0.0.1:{port}/")
                browser.until("!chart.coast.isLoading() && performance.mark('coast')")
                ships_ms, coast_ms = (
                    browser.js(f"performance.getEntriesByName('{mark}')[0].startTime")
                    for mark in ("first picture", "coast")
                )
                delays = []
                for k in range(count, count + 8):
                    began = time.monotonic()
                    send(k, 0)
                    browser.until(f"chart.overlay.spots.length > {k}")
                    delays.append(time.monotonic() - began)
                gaps = browser.execute_async_script(PAN)
                yield (
                    f"{count} ships: drawn in {ships_ms:.0f} ms, with tracks and coast in "
                    f"{coast_ms:.0f} ms; a message shows within {1e3 * max(delays):.0f} ms; "
                    f"panning at {1e3 / np.mean(gaps):.0f} frames/s, longest {max(gaps):.0f} ms; "
                    f"a redraw takes {browser.js('page.drawingMs'):.0f} ms; "
                    f"{resident_mb(process.pid):.0f} MB"
                )
                browser.get("about:blank")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", choices=["cost", "speed"])
    options = parser.parse_args()
    seconds = 10 if options.quick else 30
    costs = chain(cost(seconds, ["no map", "unwatched"]), cost(seconds / 2, ["watched"]))
    parts = {"cost": costs, "speed": speed([300, 5000])}
    for name, lines in parts.items():
        for line in lines if options.only in (None, name) else ():
            print(line, flush=True)


if __name__ == "__main__":
    main()
