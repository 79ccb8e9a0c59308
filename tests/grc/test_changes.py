# SPDX-License-Identifier: GPL-3.0-or-later
"""What the blocks' callbacks do to a flowgraph that is running."""

import json
from urllib.request import urlopen

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparseais
from support.codes import bursts
from support.listening import wait_until
from support.mock_radios import MockRtlTcp


def test_the_receiver_follows_a_new_centre_and_name():
    top, kept = gr.top_block(), blocks.message_debug()
    receiver = sparseais.receiver(96e3, 162.05e6)
    source = sparseais.gmsk_source(sample_rate=96e3, channels="B")
    top.connect(source, blocks.throttle(gr.sizeof_gr_complex, 1e6), receiver)
    top.msg_connect(receiver, "bursts", kept, "store")
    top.start()
    try:
        wait_until(lambda: receiver.status().samples > 48_000, lambda: "no samples")
        assert not receiver.status().messages
        receiver.set_station("quay")
        receiver.set_center_freq(162e6)
        wait_until(lambda: receiver.status().messages and kept.num_messages() > 5, lambda: "deaf")
        with pytest.raises(ValueError, match="no AIS channel"):
            receiver.set_center_freq(100e6)
    finally:
        top.stop()
        top.wait()
    last = sparseais.Burst.from_pdu(kept.get_message(kept.num_messages() - 1))
    assert (last.channel, last.station, receiver.channels()) == ("B", "quay", "AB")


def test_a_dongle_takes_a_new_gain():
    with MockRtlTcp(rate=288_000).start() as radio:
        top, source = gr.top_block(), sparseais.rtl_tcp_source(port=radio.port)
        top.connect(source, blocks.null_sink(gr.sizeof_gr_complex))
        top.start()
        try:
            wait_until(lambda: source.status().gain_db, lambda: "no connection")
            source.set_gain(20)
            wait_until(lambda: radio.told.get(0x04) == 197, lambda: radio.told)
            assert not source.status().gain_follows
            with pytest.raises(ValueError, match="0 to 50"):
                source.set_gain(70)
        finally:
            top.stop()
            top.wait()


def test_the_encoder_changes_its_mode(monkeypatch):
    encoder, modes = sparseais.sparse_encoder(), []
    note = lambda _, pdu: modes.append(sparseais.Code.from_pdu(pdu).mode)  # noqa: E731
    monkeypatch.setattr(encoder, "message_port_pub", note, raising=False)
    for mode in ("dictionary", "paper", "faithful"):
        encoder.set_coding(mode)
        encoder._on_port_bursts(bursts()[0].to_pdu())
    assert modes == ["dictionary", "paper", "faithful"]


def test_the_locator_starts_afresh_only_after_a_change():
    site = [54.5, 6.5, [(0, 0.4), (0.35, -0.2), (-0.35, -0.2)]]
    locator = sparseais.locator(*site)
    first = locator._locator
    locator.set_site(*site)
    assert locator._locator is first
    locator.set_site(54.6, *site[1:])
    assert locator._locator is not first


def test_the_scope_shows_one_ship_and_its_deviation(monkeypatch):
    wanted = bursts()[1]
    scope, shown = sparseais.burst_scope(period_s=0, mmsi=wanted.mmsi), []
    note = lambda port, pdu: shown.append((str(port), pmt.to_python(pdu)))  # noqa: E731
    monkeypatch.setattr(scope, "message_port_pub", note, raising=False)
    for burst in bursts()[:2]:
        scope._on_port_bursts(burst.to_pdu())
    assert [port for port, _ in shown] == ["heard", "rebuilt", "frequency", "caption"]
    assert str(wanted.mmsi) in shown[3][1]
    # A run of equal bits lies 2.4 kHz from the carrier.
    deviation_khz = np.quantile(abs(shown[2][1][1].imag[100:800]), 0.8)
    assert deviation_khz == pytest.approx(2.4, abs=0.3)


def test_the_map_has_a_receivers_ships_and_waveforms():
    top, receiver = gr.top_block(), sparseais.receiver(96e3)
    chart = sparseais.map_sink(None, (54.5, 6.5), "quay")
    top.connect(sparseais.gmsk_source(seconds=1, message_types=[1]), receiver)
    top.msg_connect(receiver, "bursts", chart, "bursts")
    top.run()

    def asked(path):
        with urlopen(chart.url + path) as page:
            return json.load(page)

    status = asked("api/status")
    assert (status["station"], status["messages"]) == ("quay", receiver.status().messages)
    mmsi = asked("api/ships.geojson")["features"][0]["properties"]["mmsi"]
    assert asked(f"api/waveform/{mmsi}")["mmsi"] == mmsi
    chart.close()
    with pytest.raises(OSError):
        asked("api/status")
