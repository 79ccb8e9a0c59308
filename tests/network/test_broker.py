# SPDX-License-Identifier: GPL-3.0-or-later
"""Stations and `sparseais hub` around a real Mosquitto."""

import json
import socket
import subprocess
import time
from collections import Counter
from urllib.request import urlopen

import pytest
from gnuradio import sparseais
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.flowgraph import Outputs, Settings
from gnuradio.sparseais.simulation import simulate_network
from gnuradio.sparseais.station import Station
from paho.mqtt import publish
from support.lines import free_port
from support.listening import Process, wait_until
from support.network import bursts_of
from support.servers import MOSQUITTO, message, mosquitto, run

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")
OPEN = "allow_anonymous true"


class LiveHub(Process):
    def __init__(self, command, *options):
        self.web = free_port()
        super().__init__([*command, "hub", "--json", "--web", self.web, *options])

    def get(self, path):
        self.await_remark("The map is at")
        with urlopen(f"http://127.0.0.1:{self.web}/{path}") as answer:
            return json.load(answer)

    def await_health(self, up=True):
        wait_until(lambda: (self.get("api/status")["health"] != "down") == up, lambda: self.stderr)

    def await_messages(self, count):
        wait_until(lambda: len(self.lines) >= count, lambda: f"{len(self.lines)}: {self.stderr}")
        return [json.loads(line) for line in self.lines]


def sentence(mmsi):
    payload = sparseais.Burst.from_pdu(message(mmsi=mmsi)).payload
    return sparseais.NmeaWriter().sentences(payload, "A")[0]


def test_a_hub_outlasts_its_broker_and_loses_nothing(command, tmp_path):
    network = simulate_network(3, seconds=12, message_types=[1], ships=12, load=0.2)
    heard = {name: bursts_of(scene) for name, scene in network.scenes.items()}
    port, start, senders = free_port(), time.time() - 20, {}

    def send(wanted):
        for name, bursts in heard.items():
            for burst in filter(wanted, bursts):
                burst.unix_time = start + burst.toa_s
                senders[name]._send(burst.to_pdu())

    with LiveHub(command, f"mqtt://127.0.0.1:{port}") as hub:
        hub.await_remark("trying again")
        with mosquitto(tmp_path, port, OPEN):
            hub.await_health()
            outputs = []
            for name, scene in network.scenes.items():
                station = Station(scene.latitude, scene.longitude, name)
                url = f"mqtt://127.0.0.1:{port}#format=bursts"
                outputs.append(Outputs(Settings(False, send=(url,), station=station), live=True))
                (senders[name],) = outputs[-1].blocks
            send(lambda burst: burst.toa_s < 3)
            hub.await_messages(sum(burst.toa_s < 2 for burst in network.sent))
        hub.await_health(up=False)
        send(lambda burst: burst.toa_s >= 3)
        wait_until(lambda: {each.status()[0].state for each in outputs} == {"down"}, str)
        with mosquitto(tmp_path, port, OPEN):
            hub.await_messages(len(network.sent))
            stations = hub.get("api/status")["stations"]
            hub.end()
    records = hub.await_messages(0)
    assert Counter(r["mmsi"] for r in records) == Counter(burst.mmsi for burst in network.sent)
    assert [
        (row["bursts"], row["missed"]) for row in sorted(stations, key=lambda r: r["name"])
    ] == [(len(bursts), 0) for bursts in heard.values()]
    assert any(len(record["stations"]) == 3 for record in records)


def test_plain_feeds_join_and_garbage_is_named(command, tmp_path):
    port, udp = free_port(), free_port()
    url = f"mqtt://127.0.0.1:{port}"
    with (
        mosquitto(tmp_path, port, OPEN),
        LiveHub(command, url, f"udp://{udp}", "--send", url) as hub,
    ):
        wait_until(lambda: not hub.get("api/status")["troubles"], lambda: hub.stderr)
        publish.single("ais/bursts/rogue", b"\0\1\2", 1, port=port, hostname="127.0.0.1")
        run(Outputs(Settings(False, send=(url,))), [message({"station": "pier"}, mmsi=1)])
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(f"{sentence(1)}\r\n{sentence(2)}\r\n".encode(), ("127.0.0.1", udp))
        hub.await_messages(2)
        states = {row["name"]: row["state"] for row in hub.get("api/status")["stations"]}
        assert len(hub.get("api/ships.geojson")["features"]) == 2
        hub.end()
    assert states == {"rogue": "garbage", "pier": "untimed", f"udp://127.0.0.1:{udp}": "untimed"}
    assert sorted(record["mmsi"] for record in hub.await_messages(0)) == [1, 2]
    assert "rogue sends garbage" in hub.stderr


def test_tls_and_passwords(command, cli, tmp_path, tls):
    users, access, port = tmp_path / "users", tmp_path / "access", free_port()
    users.touch(0o600)
    for user in ("hub", "pier"):
        subprocess.run(["mosquitto_passwd", "-b", users, user, f"{user}-word"], check=True)
    access.write_text("pattern write ais/bursts/%u\nuser hub\ntopic read ais/#\n")
    guarded = f"password_file {users}", f"acl_file {access}"
    scene = sparseais.simulate(1, message_types=[1])
    rest = f"127.0.0.1:{port}#ca={tls.cert}"
    with (
        mosquitto(tmp_path, port, *guarded, f"certfile {tls.cert}", f"keyfile {tls.key}"),
        LiveHub(command, f"mqtts://hub:hub-word@{rest}") as hub,
        Process([*command, "hub", f"mqtts://hub:guess@{rest}"]) as wrong,
    ):
        hub.await_health()
        send = f"mqtts://pier:pier-word@{rest}&format=bursts"
        cli("decode", scene.save(tmp_path / "scene"), "--send", send)
        records = hub.await_messages(len(scene.sent))
        wrong.await_remark("Not authorized")
        shown = json.dumps(hub.get("api/status"))
        hub.end()
    assert {record["station"] for record in records} == {"pier"}
    assert "-word" not in hub.stderr + shown and "guess" not in wrong.stderr


@pytest.mark.parametrize(
    ("options", "name", "fault"),
    [("", None, "name"), ("", "a/b", "none of"), ("&types=1", "pier", "no filters")],
)
def test_what_a_hub_could_not_use_is_refused(options, name, fault):
    url = f"mqtt://127.0.0.1:{free_port()}#format=bursts{options}"
    with pytest.raises(InputError, match=fault):
        Outputs(Settings(send=(url,), station=Station(name=name)))


def test_a_hub_is_not_fed_its_own_messages(cli):
    url = f"mqtt://127.0.0.1:{free_port()}"
    assert "its own messages" in cli("hub", url, "--send", f"{url}#format=nmea", fails=True).stderr
