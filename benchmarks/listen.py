# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais listen` on mock radios: latency, CPU, recovery, and a long busy run."""

import argparse
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.archive import Archive, Selection

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.listening import Process, build_mock_driver, clean_scene, environment_for
from support.mock_radios import MockDevice, MockKrakenSuite, MockRadio, MockRtlTcp, to_bytes

LISTEN = [sys.executable, "-c", "from gnuradio.sparseais.cli import main; main()", "listen"]
RATE = 288_000
LOOP_S = 60
Row = tuple[str, str, str]


def cpu_seconds(pid: int) -> float:
    """With that of its children, which read USB devices."""
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
    return own + sum(map(cpu_seconds, children))


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def live(radio: MockRadio, driver: dict[str, str], seconds: float, recovery: bool) -> Iterator[Row]:
    """Latency runs from the end of a burst on the mock's air, so it includes the mock's frames."""
    scene, samples = clean_scene(radio.rate, seconds=seconds, ships=0, message_types=[1])
    writer = sparseais.NmeaWriter()
    ends = {
        writer.sentences(sent.payload, sent.channel)[0]: sent.toa_s + len(sent.symbols) / 9600
        for sent in scene.sent
    }
    label = f"{radio.name.partition(':')[0]}, {radio.antennas} x {radio.rate / 1e3:g} kS/s"
    arrivals: dict[str, float] = {}
    with radio.start(), socket.socket(type=socket.SOCK_DGRAM) as plotter:
        plotter.bind(("127.0.0.1", 0))
        plotter.settimeout(0.5)
        options = [radio.name, "--udp", f"127.0.0.1:{plotter.getsockname()[1]}"]
        with Process([*LISTEN, *options], environment_for(radio, driver)) as station:
            station.await_remark("receiving")
            time.sleep(0.3)
            cpu, began = cpu_seconds(station.process.pid), radio.play(samples)
            while time.time() < began + seconds + 0.1:
                with suppress(TimeoutError):
                    line = plotter.recv(1024).decode().strip()
                    arrivals[line] = time.time()
            share = (cpu_seconds(station.process.pid) - cpu) / (time.time() - began)
            delays = [1e3 * (arrivals[line] - began - ends[line]) for line in arrivals]
            spread = "median {:.0f}, 99% {:.0f}, most {:.0f} ms"
            heard = f" ({len(arrivals)} of {len(ends)} heard)"
            yield "latency", label, spread.format(*np.percentile(delays, [50, 99, 100])) + heard
            yield "CPU", label, f"{share:.1%} of a core"
            for times, fault in enumerate(["reset", "stall"] if recovery else [], start=2):
                radio.fail(fault)
                failed = time.monotonic()
                station.await_remark("receiving", times)
                yield f"back after a {fault}", label, f"{time.monotonic() - failed:.1f} s"
            asked = time.monotonic()
            station.end()
            yield "exit on Ctrl-C", label, f"{time.monotonic() - asked:.2f} s"


def soak(hours: float, folder: Path) -> Iterator[Row]:
    """A minute of a busy harbour, over and over, as fast as `listen --archive` takes it."""
    scene = sparseais.simulate(
        seconds=LOOP_S, sample_rate=RATE, ships=150, ebn0_db=15, ebn0_span_db=15
    )
    minute = to_bytes(scene.samples, 127.5, 120 / np.abs(scene.samples).max()).tobytes()
    loops = round(hours * 3600 / LOOP_S)
    archive = folder / "soak.sqlite"
    heard: Counter[bytes] = Counter()
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = f"rtl_tcp://127.0.0.1:{server.getsockname()[1]}"
        station = subprocess.Popen([*LISTEN, source, "--archive", archive], stdout=subprocess.PIPE)
        assert station.stdout
        payloads = (line.split(b",")[5] for line in station.stdout)
        counting = threading.Thread(target=heard.update, args=[payloads])
        counting.start()
        client, _ = server.accept()
        client.sendall(struct.pack(">4sII", b"RTL0", 5, 29))
        # Closing on unread commands would reset the connection, and lose its last samples.
        commands = threading.Thread(target=client.makefile("rb").read)
        commands.start()
        began, memory = time.monotonic(), []
        for _ in range(loops):
            client.sendall(minute)
            memory.append(resident_mb(station.pid))
        # Only once it has read to the end does it come back for more.
        client.shutdown(socket.SHUT_WR)
        commands.join()
        server.accept()
    elapsed, cpu = time.monotonic() - began, cpu_seconds(station.pid)
    station.terminate()
    station.wait()
    counting.join()

    writer = sparseais.NmeaWriter()
    lines = (line for sent in scene.sent for line in writer.sentences(sent.payload, sent.channel))
    sent = Counter(
        {k: n * loops for k, n in Counter(x.split(",")[5].encode() for x in lines).items()}
    )
    with Archive(archive) as kept:
        archived = kept.count(Selection())
    label = f"{hours:g} h, {len(scene.sent)} messages/min"
    settled = memory[min(60, loops // 2) - 1 :]
    yield (
        "long run: speed",
        label,
        f"{loops * LOOP_S / elapsed:.0f} x real time, {cpu:.0f} s of CPU",
    )
    yield (
        "long run: memory",
        label,
        f"{settled[0]:.0f} MB, then {min(settled):.0f} to {max(settled):.0f}",
    )
    missed, false = (sent - heard).total(), (heard - sent).total()
    yield "long run: sentences", label, f"{sent.total()} sent, {missed} missed, {false} false"
    size = f"{archive.stat().st_size / 1e6:.0f} MB"
    yield (
        "long run: archive",
        label,
        f"{archived} bursts for {len(scene.sent) * loops} sent, {size}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--hours", type=float, help="only the long run, with this much signal")
    options = parser.parse_args()

    def rows(folder: Path) -> Iterator[Row]:
        if not options.hours:
            driver = build_mock_driver(folder)
            radios = [MockRtlTcp]
            if not options.quick:
                radios += [partial(MockDevice, rate=1_536_000), partial(MockKrakenSuite, 2_400_000)]
            for radio in radios:
                yield from live(radio(), driver, 2 if options.quick else 6, not options.quick)
        yield from soak(options.hours or (0.05 if options.quick else 0.2), folder)

    with tempfile.TemporaryDirectory() as folder:
        for feature, size, result in rows(Path(folder)):
            print(f"{feature:24}{size:28}{result}", flush=True)


if __name__ == "__main__":
    main()
