# SPDX-License-Identifier: GPL-3.0-or-later
"""What each kind of destination adds to a live station's CPU, and how late its messages are.

`listen` gets NMEA by UDP, one message at a time, and all servers are on loopback.
"""

import argparse
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from timing import COMMAND, Row, print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.lines import connect, free_port, udp_listener
from support.sentences import report
from support.servers import MOSQUITTO, LineServer, mosquitto, web_server

# Two full channels.
MESSAGES_PER_S = 75


def cpu_seconds_of(process: subprocess.Popen[bytes]) -> float:
    tasks = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def live(options: list[str], count: int, clients: int = 0) -> tuple[float, list[float], float]:
    """The CPU seconds for each message, its delays on the way to a UDP feed, and the megabytes."""
    port, served = free_port(), free_port()
    lines = [f"{report(244_000_000 + k % 100, k)}\r\n".encode() for k in range(count)]
    with ExitStack() as stack:
        probe = stack.enter_context(udp_listener())
        options = [*options, "--send", f"udp://127.0.0.1:{probe.getsockname()[1]}"]
        options += ["--tcp", str(served)] * bool(clients)
        listen = [*COMMAND, "listen", f"udp://127.0.0.1:{port}", "--no-stdout", *options]
        process = stack.enter_context(subprocess.Popen(listen, stderr=subprocess.DEVNULL))
        stack.callback(process.terminate)
        for _ in range(clients):
            stack.enter_context(connect(served))

        def delay_of(line: bytes) -> float:
            began = time.perf_counter()
            probe.sendto(line, ("127.0.0.1", port))
            probe.recv(200)
            delay = time.perf_counter() - began
            time.sleep(1 / MESSAGES_PER_S)
            return delay

        probe.settimeout(0.5)
        for _ in range(60):
            try:
                delay_of(lines[0])
                break
            except TimeoutError:
                pass
        start = cpu_seconds_of(process)
        delays = [*map(delay_of, lines)]
        cpu = (cpu_seconds_of(process) - start) / count
        pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return cpu, delays, pages * 4096 / 1e6


def rows(folder: Path, count: int) -> Iterator[Row]:
    with ExitStack() as stack:
        servers = [f"tcp://127.0.0.1:{stack.enter_context(LineServer()).port}" for _ in range(9)]
        udp = f"udp://127.0.0.1:{stack.enter_context(udp_listener()).getsockname()[1]}"
        web = f"http://127.0.0.1:{stack.enter_context(web_server()).port}"
        mute = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        refusing = ["tcp", "tls", "http", "https", "mqtt", "mqtts"]
        dead = [f"{scheme}://127.0.0.1:{free_port()}" for scheme in refusing]
        dead += [f"{scheme}://127.0.0.1:{mute}" for scheme in ("tls", "http", "https", "mqtt")]
        cases = {
            "9 more by UDP": [udp] * 9,
            "9 by TCP": servers,
            "9 by UDP, filtered": [f"{udp}#plausible&range=500km&centre=54,7"] * 9,
            "HTTP": [f"{web}#period=1s"],
            "JSON log": [f"file://{folder}/log.json"],
            "compressed log": [f"file://{folder}/log.nmea.gz"],
            "9 by TCP, 10 dead": servers + dead,
        }
        if MOSQUITTO:
            stack.enter_context(mosquitto(folder, broker := free_port(), "allow_anonymous true"))
            cases |= {f"MQTT, QoS {n}": [f"mqtt://127.0.0.1:{broker}#qos={n}"] for n in (0, 1)}

        def row(name: str, urls: list[str], clients: int = 0) -> Row:
            options = [part for url in urls for part in ("--send", url)]
            cpu, delays, megabytes = live(options, count, clients)
            late = (
                f"delay {1e3 * statistics.median(delays):.1f} ms, at most {1e3 * max(delays):.1f}"
            )
            return (
                name,
                "command",
                f"{count} messages",
                f"{1e6 * cpu:.0f} us each",
                (f"{late}; {megabytes:.0f} MB"),
            )

        yield row("one UDP feed, as below too", [])
        for name, urls in cases.items():
            yield row(name, urls)
        yield row("100 TCP clients", [], 100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer messages")
    count = 75 if parser.parse_args().quick else 150
    with tempfile.TemporaryDirectory() as folder:
        print_table(rows(Path(folder), count))


if __name__ == "__main__":
    main()
