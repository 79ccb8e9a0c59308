# SPDX-License-Identifier: GPL-3.0-or-later
import base64
import email
import gzip
import json

import pytest
from gnuradio.sparseais.feeds import posting
from gnuradio.sparseais.flowgraph import Outputs, Settings
from gnuradio.sparseais.station import Station
from support.servers import message, run, wait_until, web_server

STATION = Station(54, 7, "pier")
HEARD = {"unix_time": 1_700_000_000.5, "level_dbfs": -30.04, "freq_offset_hz": 324.0}
PDUS = [
    message(HEARD, heading=511, speed=3.5),
    message(HEARD, type=5, shipname="TERN", ship_type=70, to_bow=10, to_stern=5),
]


def post(url, pdus=PDUS, live=False):
    outputs = Outputs(Settings(stdout=False, send=(url,), station=STATION, tag="pier"), live)
    run(outputs, pdus)
    return outputs


def test_a_batch_is_as_ais_catcher_posts_it(tls):
    with web_server(context=tls.context) as web:
        post(f"https://me:p%40ss@127.0.0.1:{web.port}/in?key=1#gzip=true&ca={tls.cert}")
    (request,) = web.posts
    assert request.path == "/in?key=1"
    assert base64.b64decode(request.headers["Authorization"].split()[1]) == b"me:p@ss"
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Content-Encoding"] == "gzip"
    batch = json.loads(gzip.decompress(request.body))
    assert (batch["protocol"], batch["stationid"]) == ("jsonaiscatcher", "pier")
    assert len(batch["encodetime"]) == 14 and "station_lat" not in batch
    report, voyage = batch["msgs"]
    expected = {"class": "AIS", "rxtime": "20231114221320", "signalpower": -30.0, "ppm": 2.0}
    expected |= {"device": "AIS-catcher", "hardware": "sparseais"}
    expected |= {"type": 1, "mmsi": 244_000_001, "lat": 54, "speed": 3.5, "channel": "A"}
    assert expected.items() <= report.items() and "heading" not in report
    assert (voyage["shiptype"], [line[0] for line in voyage["nmea"]]) == (70, ["!", "!"])


def test_aprs_gets_a_form():
    with web_server() as web:
        post(f"http://127.0.0.1:{web.port}/jsonais/post/KEY#format=aprs&id=N0CALL")
    (request,) = web.posts
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    (part,) = email.message_from_bytes(head + request.body).get_payload()
    assert part.get_param("name", header="Content-Disposition") == "jsonais"
    (group,) = json.loads(part.get_payload())["groups"]
    assert group["path"] == [{"name": "N0CALL"}]
    expected = {"msgtype": 5, "shipname": "TERN", "length": 15, "ref_front": 10}
    assert expected.items() <= group["msgs"][1].items()


def test_posts_keep_their_period_and_a_quiet_station_shows_that_it_is_up(monkeypatch):
    with web_server() as web:
        outputs = post(f"http://127.0.0.1:{web.port}#period=1h&position=true", [], live=True)
        (feed,) = outputs._distributor.feeds
        feed.put([("", b"1\n")])
        wait_until(lambda: feed.status().sent == 1)
        for text in (b"2\n", b"3\n"):
            feed.put([("", text)])
        run(outputs, [])
        wait_until(lambda: len(web.posts) == 2)
        assert [json.loads(each.body)["msgs"] for each in web.posts] == [[1], [2, 3]]
        assert json.loads(web.posts[0].body)["station_lat"] == 54
        monkeypatch.setattr(posting, "HEARTBEAT_S", 0.05)
        outputs = post(f"http://127.0.0.1:{web.port}#period=0", [], live=True)
        wait_until(lambda: len(web.posts) > 2)
        assert json.loads(web.posts[2].body)["msgs"] == []


@pytest.mark.parametrize(("answer", "sent"), [(503, 2), (401, 2), (307, 2), (400, 0)])
def test_a_batch_is_sent_again_unless_it_was_at_fault(answer, sent):
    with web_server([answer]) as web:
        outputs = post(f"http://127.0.0.1:{web.port}/in#format=nmea", live=True)
        wait_until(lambda: not outputs.status()[0].queued)
    assert (outputs.status()[0].sent, outputs.status()[0].dropped) == (sent, 2 - sent)
    assert {request.path for request in web.posts} == {"/in"}
    assert str(answer) in outputs.news()[0]
