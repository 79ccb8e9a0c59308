# SPDX-License-Identifier: GPL-3.0-or-later
"""Against a real Mosquitto."""

import json
import subprocess
import threading
from contextlib import contextmanager

import pytest
from gnuradio.sparseais.flowgraph import Outputs, Settings
from paho.mqtt import client as paho
from support.lines import free_port
from support.servers import MOSQUITTO, message, mosquitto, run, wait_until

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")
OPEN = "allow_anonymous true"


@contextmanager
def subscriber(port):
    heard, subscribed = [], threading.Event()
    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, got: heard.append((got.topic, got.payload))
    client.on_subscribe = lambda *_: subscribed.set()
    client.connect("127.0.0.1", port)
    client.subscribe("#")
    client.loop_start()
    try:
        assert subscribed.wait(30)
        yield heard
    finally:
        client.disconnect()
        client.loop_stop()


def sending(url, live=False):
    return Outputs(Settings(stdout=False, send=(url,)), live)


@pytest.mark.parametrize("qos", [0, 1, 2])
def test_every_message_arrives_in_order(tmp_path, qos):
    with mosquitto(tmp_path, port := free_port(), OPEN), subscriber(port) as heard:
        outputs = sending(f"mqtt://127.0.0.1:{port}#qos={qos}")
        run(outputs, [message(mmsi=number) for number in range(1, 101)])
        wait_until(lambda: len(heard) == 100)
    assert [json.loads(text)["mmsi"] for _, text in heard] == list(range(1, 101))
    assert {topic for topic, _ in heard} == {"ais/data"}
    assert outputs.status()[0].sent == 100


def test_a_topic_takes_a_message_s_values_as_one_level_each(tmp_path):
    with mosquitto(tmp_path, port := free_port(), OPEN), subscriber(port) as heard:
        outputs = sending(f"mqtt://127.0.0.1:{port}/{{station}}/{{type}}/{{mmsi}}#format=nmea")
        run(outputs, [message({"station": "a/#+", "mmsi": 7}, mmsi=7)])
        wait_until(lambda: heard)
    assert (heard[0][0], heard[0][1][:6]) == ("a___/1/7", b"!AIVDM")


def test_a_feed_outlasts_its_broker(tmp_path):
    with mosquitto(tmp_path, port := free_port(), OPEN):
        outputs = sending(f"mqtt://127.0.0.1:{port}/{{mmsi}}#retain=true", live=True)
        wait_until(lambda: outputs.status()[0].state == "up")
    run(outputs, [message({"mmsi": number}) for number in (1, 2)])
    wait_until(lambda: outputs.status()[0].state == "down")
    with mosquitto(tmp_path, port, OPEN), subscriber(port) as heard:
        wait_until(lambda: {topic for topic, _ in heard} == {"1", "2"})


def test_tls_and_a_password(tmp_path, tls):
    users = tmp_path / "users"
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "me", "p@ss"], check=True)
    guarded = (f"password_file {users}", f"certfile {tls.cert}", f"keyfile {tls.key}")
    mutual = (f"cafile {tls.cert}", "require_certificate true")
    with mosquitto(tmp_path, port := free_port(), *guarded, *mutual):
        rest = f"127.0.0.1:{port}#ca={tls.cert}&cert={tls.cert}&key={tls.key}"
        right, wrong = sending(f"mqtts://me:p%40ss@{rest}"), sending(f"mqtts://me:guess@{rest}")
        for outputs in (right, wrong):
            run(outputs, [message()])
        assert (right.status()[0].sent, right.undelivered()) == (1, None)
        assert "Not authorized" in wrong.undelivered()
