# SPDX-License-Identifier: GPL-3.0-or-later
import json
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from gnuradio import sparseais
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.ships import Ships
from gnuradio.sparseais.web import LivePage, server
from prometheus_client.parser import text_string_to_metric_families
from support.records import record


def ask(station, path, method="GET", body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", station.port, timeout=30)) as connection:
        try:
            connection.request(method, path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read()
        except ConnectionError:
            return None, b""


def get(station, path):
    status, body = ask(station, path)
    assert status == 200
    return json.loads(body)


def test_ships_status_and_metrics(station):
    for heard in (record(0), record(5, north_km=58), record(6, 7, type=5, shipname='A"B\\')):
        station.ships.hear(heard)
    station.status["feeds"][0] |= {"state": "down", "error": "connection refused"}
    (feature,) = get(station, "/api/ships.geojson")["features"]
    assert feature["geometry"]["coordinates"] == pytest.approx([7, 54.5216], abs=1e-4)
    assert (feature["properties"]["mmsi"], feature["properties"]["alerts"]) == (244e6 + 1, ["jump"])
    assert [ship["name"] for ship in get(station, "/api/ships?since=2")["ships"]] == ['A"B\\']
    status = get(station, "/api/status")
    assert (status["ships"], status["troubles"]) == (
        2,
        ["UDP localhost:1 is down: connection refused"],
    )
    families = text_string_to_metric_families(ask(station, "/metrics")[1].decode())
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert (
        values.items()
        >= {
            ("sparseais_ships",): 2,
            ("sparseais_messages_total",): 3,
            ("sparseais_alerts", "jump"): 1,
            ("sparseais_healthy",): 0,
            ("sparseais_noise_dbfs",): -61.5,
            ("sparseais_feed_up", "UDP localhost:1", "1"): 0,
        }.items()
    )
    assert ("sparseais_gain_db",) not in values


def test_it_is_read_only_and_refuses_foreign_hosts_and_oversized_requests(station):
    assert station.url == f"http://127.0.0.1:{station.port}/"
    for host in ("localhost", f"localhost:{station.port}", "[::1]:80", "LOCALHOST"):
        assert ask(station, "/api/status", Host=host)[0] == 200
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test"):
        assert ask(station, "/api/status", Host=host)[0] == ask(station, "/", Host=host)[0] == 403
    assert {ask(station, "/", method)[0] for method in ("POST", "PUT", "DELETE")} == {405}
    assert ask(station, "/api/status", "HEAD") == (200, b"")
    for path in ("/page.css", "/../page.py", "/coast/9/512/0", "/coast/3/0/0", "/api/history/7"):
        assert ask(station, path)[0] == 404
    assert ask(station, "/api/ships?since=-1")[0] == 400
    assert ask(station, "/", Cookie="x" * 20_000)[0] in (None, 400, 431)
    assert ask(station, "/", body="x" * 100)[0] in (None, 400, 413)
    assert get(station, "/api/waveform/1") is None


def test_stalled_and_idle_clients_hold_up_nobody(station, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 20)
    with ExitStack() as clients:
        for k in range(50):
            client = clients.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", station.port))
            client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n" + b"\r\n" * (k % 2))
        station.ships.hear(record(0))
        assert len(get(station, "/api/ships")["ships"]) == 1


def test_a_wrong_or_taken_address_is_named(station):
    with pytest.raises(InputError, match="in use"):
        LivePage(str(station.port))
    with pytest.raises(InputError, match="99999"):
        LivePage("99999")


def test_the_tap_keeps_waveforms_and_counts_failed_bursts(station):
    sim = sparseais.simulate(0.3, ships=1)
    burst = sparseais.receive(sim.samples, 96e3)[0]
    failed = sparseais.Burst(burst)
    failed.payload = b""
    for each in (burst, failed):
        station.page.tap._on_port_bursts(each.to_pdu())
    assert get(station, f"/api/waveform/{burst.mmsi}")["difference_db"] < -8
    ((key, _),) = get(station, "/api/signals")["bursts"]
    assert len(get(station, f"/api/waveform/{key}")["kept"]["i"]) == len(burst.samples)
    assert station.ships.statistics.totals["failed"] == 1


def test_statistics_outlast_a_restart_and_a_damaged_file(port, tmp_path):
    path, status = tmp_path / "history.json", {"source": "rtlsdr", "health": "ok"}
    path.write_text('{"60": [[')
    for _ in range(2):
        ships = Ships()
        with LivePage(str(port)).serving(ships, lambda: status, path):
            ships.hear(record(0, unix_time=1.8e9))
    assert [row[:3] for row in ships.statistics.rows(3600)] == [[1.8e9, 1, 2]]
