# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais hub --json` behind a real Mosquitto on loopback, in real time.

Groups of five stations hear their own simulated ships, 40 bursts a second at 0 to 25 dB.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.feeds import wire
from gnuradio.sparseais.feeds.bursts import BurstLink
from gnuradio.sparseais.simulation import simulate_network
from paho.mqtt import client as paho

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.lines import free_port
from support.listening import Process
from support.network import bursts_of
from support.servers import mosquitto

GROUP, STEP_S, LEAD_S = 5, BurstLink.period_s, 6


def stations_of(groups: int, seconds: float) -> dict:
    stations = {}
    for group in range(groups):
        network = simulate_network(
            GROUP,
            seed=group,
            latitude=40 + group,
            seconds=seconds,
            ships=300,
            message_types=[1],
            load=0.55,
            ebn0_db=0,
            ebn0_span_db=25,
        )
        for name, scene in network.scenes.items():
            bursts, early_s = bursts_of(scene), scene.script[0].toa_s - network.sent[0].toa_s
            # So that each is published as it would be heard.
            for burst in bursts:
                burst.delay(-early_s)
            stations[f"{group}-{name}"] = (scene.latitude, scene.longitude), bursts
    return stations


def packets_of(stations: dict, start: float) -> list:
    packets = []
    for name, (place, bursts) in stations.items():
        steps = defaultdict(list)
        for serial, burst in enumerate(bursts):
            burst.unix_time = start + burst.toa_s
            code = sparseais.encode_pdu(burst.to_pdu(), "faithful", None)
            steps[burst.toa_s // STEP_S + 1].append(wire.pack_record(code, serial))
        topic = f"{wire.DEFAULT_TOPIC}/{name}"
        packets += [(start + n * STEP_S, topic, wire.pack(1, place, r)) for n, r in steps.items()]
    return sorted(packets)


def usage(process: Process) -> tuple[float, float]:
    """CPU seconds and resident megabytes."""
    fields = Path(f"/proc/{process.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100, int(fields[21]) * 4096 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="10 stations")
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    stations, port = stations_of(2 if options.quick else 10, options.seconds), free_port()
    command = [Path(sys.executable).with_name("sparseais"), "hub", f"mqtt://127.0.0.1:{port}"]
    with (
        tempfile.TemporaryDirectory() as folder,
        mosquitto(Path(folder), port, "allow_anonymous true"),
        Process([*command, "--json"]) as hub,
    ):
        start = time.time() + LEAD_S + options.seconds / 5
        packets = packets_of(stations, start)
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.connect("127.0.0.1", port)
        time.sleep(max(0, start - time.time()))
        before, came = usage(hub), []
        for due, topic, data in [
            *packets,
            *((packets[-1][0] + n / 50, "", b"") for n in range(150)),
        ]:
            time.sleep(max(0, due - time.time()))
            came += [time.time()] * (len(hub.lines) - len(came))
            if topic:
                client.publish(topic, data)
        after = usage(hub)
        hub.end()
    delays = [at - json.loads(line)["unix_time"] for at, line in zip(came, hub.lines, strict=False)]
    bursts = [burst for _, heard in stations.values() for burst in heard]
    print(
        f"{len(stations)} stations, {len(bursts) / options.seconds:,.0f} bursts a second, "
        f"{np.mean([not burst.crc_ok for burst in bursts]):.0%} failed, "
        f"{sum(len(data) for *_, data in packets) / len(bursts):.0f} bytes each\n"
        f"{len(hub.lines) / options.seconds:.0f} messages a second, "
        f"on {(after[0] - before[0]) / options.seconds:.0%} of a core, "
        f"in {before[1]:.0f} then {after[1]:.0f} MB\n"
        f"out after {np.median(delays):.2f} s, and 99% within {np.percentile(delays, 99):.2f} s"
    )


if __name__ == "__main__":
    main()
