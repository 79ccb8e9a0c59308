# SPDX-License-Identifier: GPL-3.0-or-later
"""The CPU and memory of `sparseais listen` behind a mock rtl_tcp, beside AIS-catcher's."""

import argparse
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from gnuradio import sparseais
from peer import best_model
from timing import COMMAND

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.mock_radios import to_bytes

RTL_TCP_BUFFER = 131_072
SCENE_S = 6
# Start-up, and the search for the gain.
WARM_UP_S = 8
NOISE_STEPS = 4


class Usage(NamedTuple):
    #: Shares of a core, by thread.
    threads: Counter[str]
    wakes_per_s: dict[str, float]
    peak_mb: float
    lines_per_s: float

    @property
    def share(self) -> float:
        return sum(self.threads.values())


def harbour(rate: int, seconds: float) -> bytes:
    """About a dozen bursts a second, from 12 to 32 dB."""
    scene = sparseais.simulate(
        seconds=seconds, sample_rate=rate, ships=0, load=0.2, ebn0_db=12, ebn0_span_db=20,
        message_types=[1],
    )  # fmt: skip
    noise = np.percentile(np.abs(scene.samples), 25) / np.sqrt(-2 * np.log(0.75))
    return to_bytes(scene.samples, 127.5, NOISE_STEPS / noise).tobytes()


def by_thread(pid: int) -> tuple[Counter[str], Counter[str]]:
    """The nanoseconds and the times that each has run."""
    nanoseconds, runs = Counter[str](), Counter[str]()
    for task in Path(f"/proc/{pid}/task").iterdir():
        name = f"{(task / 'comm').read_text().strip()}+{int(task.name) - pid}"
        nanoseconds[name], _, runs[name] = map(int, (task / "schedstat").read_text().split())
    return nanoseconds, runs


def serve(command: list[str], air: bytes, rate: int, buffer: int, seconds: float) -> Usage:
    """Sends `air` in real time, `buffer` samples at once. The warm-up is sent fast."""
    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryFile() as lines:
        port = str(server.getsockname()[1])
        arguments = [word.replace("PORT", port) for word in command]
        process = subprocess.Popen(arguments, stdout=lines, stderr=subprocess.DEVNULL)
        try:
            server.settimeout(30)
            with server.accept()[0] as client:
                client.sendall(struct.pack(">4sII", b"RTL0", 5, 29))
                ring, size, sent = memoryview(air * 2), 2 * buffer, 0

                def send(signal_s: float, speed: float) -> float:
                    nonlocal sent
                    began = time.monotonic()
                    for count in range(1, round(signal_s * rate / buffer) + 1):
                        client.sendall(ring[sent % len(air) :][:size])
                        sent += size
                        time.sleep(max(began + count * buffer / rate / speed - time.monotonic(), 0))
                    return time.monotonic() - began

                send(WARM_UP_S, speed=8)
                send(1, speed=1)
                before, first_byte = by_thread(process.pid), lines.tell()
                elapsed_s = send(seconds, speed=1)
                used, runs = map(Counter.__sub__, by_thread(process.pid), before)
                status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.kill()
            process.wait()
        lines.seek(first_byte)
        return Usage(
            Counter({name: ns / 1e9 / elapsed_s for name, ns in used.items()}),
            {name: runs[name] / elapsed_s for name in used},
            int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6,
            len(lines.readlines()) / elapsed_s,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--peer", help="the path of AIS-catcher")
    parser.add_argument("--rate", type=int, action="append")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--buffer-ms", type=float, help="in place of rtl_tcp's 131,072 samples")
    parser.add_argument("--options", default="", help="further options of listen")
    parser.add_argument("--threads", action="store_true", help="show where our CPU goes")
    options = parser.parse_args()
    seconds = 1 if options.quick else options.seconds

    for rate in options.rate or ([288_000] if options.quick else [288_000, 1_536_000]):
        air = harbour(rate, SCENE_S)
        buffer = round(options.buffer_ms * rate / 1000) if options.buffer_ms else RTL_TCP_BUFFER
        listen = [*COMMAND, "listen", "rtl_tcp://127.0.0.1:PORT", "--rate", str(rate)]
        commands = {"sparseais": listen + shlex.split(options.options)}
        if options.peer:
            peer = [options.peer, "-X", "off", "-n", "-t", "rtltcp", "127.0.0.1", "PORT"]
            commands["AIS-catcher"] = [*peer, "-s", str(rate)]
            commands["its best model"] = commands["AIS-catcher"] + best_model("cu8", rate)
        usages = {name: serve(run, air, rate, buffer, seconds) for name, run in commands.items()}
        ours = usages["sparseais"]
        for name, usage in usages.items():
            ratio = "" if usage is ours else f"; we take {ours.share / usage.share:.2f} of that"
            print(
                f"{rate / 1e3:5g} kS/s  {name:15} {usage.lines_per_s:4.1f} messages/s, "
                f"{usage.peak_mb:3.0f} MB, {usage.share:.2%} of a core{ratio}",
                flush=True,
            )
        if options.threads:
            for name, share in ours.threads.most_common():
                print(f"{name:>28} {share:.3%}, {ours.wakes_per_s[name]:4.1f} wake-ups/s")


if __name__ == "__main__":
    main()
