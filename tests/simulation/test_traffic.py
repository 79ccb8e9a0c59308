# SPDX-License-Identifier: GPL-3.0-or-later
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pmt
import pyais
import pytest
from geographiclib.geodesic import Geodesic
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais import Interferer, NmeaWriter, Transmission, gmsk_source, simulate
from gnuradio.sparseais.simulation import Score, score


def traffic(seconds, **settings):
    return simulate(seconds, sample_rate=60e3, noise=False, **settings).sent


def fields(sent):
    return pyais.decode(*NmeaWriter().sentences(sent.payload))


def end_s(sent):
    return sent.toa_s + (len(sent.symbols) + 4) / 9600


def test_the_fleet_sends_legal_messages_of_every_kind():
    sent = traffic(30, ships=20)
    lengths = defaultdict(set)
    for burst in sent:
        lengths[fields(burst).msg_type].add(8 * len(burst.payload))
    assert max(lengths.pop(8)) <= 1008
    single = {1: {168}, 3: {168}, 4: {168}, 18: {168}}
    assert lengths == {**single, 5: {424}, 21: {272}, 24: {160, 168}}
    assert len({burst.mmsi for burst in sent}) == 20
    names = {fields(burst).shipname for burst in sent if len(burst.payload) in (20, 53)}
    assert len(names) > 12
    assert all(name.replace(" ", "").isalpha() for name in names)


@pytest.mark.parametrize(("latitude", "longitude"), [(54.5, 6.5), (-78, 179.9)])
def test_reported_positions_lie_on_the_claimed_bearing(latitude, longitude):
    sent = traffic(
        5, latitude=latitude, longitude=longitude, liars=0.1, message_types=[1, 4, 18, 21]
    )
    assert len({burst.mmsi for burst in sent if burst.liar}) == 3
    for burst in sent:
        line = Geodesic.WGS84.Inverse(latitude, longitude, fields(burst).lat, fields(burst).lon)
        assert abs((line["azi1"] - burst.claimed_bearing_deg + 180) % 360 - 180) < 0.005
        assert line["s12"] == pytest.approx(burst.range_m, abs=2)
        lie = abs((burst.claimed_bearing_deg - burst.bearing_deg + 180) % 360 - 180)
        assert 20 <= lie <= 60 if burst.liar else lie < 1e-9


def test_ships_move_as_they_report():
    first, *_, last = traffic(10, ships=1, message_types=[1])
    start, end = fields(first), fields(last)
    line = Geodesic.WGS84.Inverse(start.lat, start.lon, end.lat, end.lon)
    knots = line["s12"] / (last.toa_s - first.toa_s) * 3600 / 1852
    assert knots == pytest.approx(start.speed, abs=0.15)
    assert abs((line["azi1"] - start.course + 180) % 360 - 180) < 8


def test_bursts_keep_to_their_slots_and_sector():
    sent = traffic(10, load=1, ships=0, message_types=[1, 8], sector_deg=(-30, 10))
    assert {np.ceil(len(burst.symbols) / 256) for burst in sent} == {1, 2, 3, 4, 5}
    assert len({burst.mmsi for burst in sent}) == len(sent)
    assert max(map(end_s, sent)) <= 10
    assert all((burst.bearing_deg + 30) % 360 <= 40 for burst in sent)
    for channel in "AB":
        for earlier, later in pairwise(burst for burst in sent if burst.channel == channel):
            assert 8 / 9600 <= later.toa_s - end_s(earlier) < 270 / 9600


def test_collisions_have_their_depth_and_level():
    sent = traffic(2, collisions=1, collision_depth=3, collision_db=6, channels="B", load=1)[:60]
    assert [burst.ebn0_db for burst in sent] == [20, 14, 8] * 20
    assert all(burst.collided for burst in sent)
    assert np.ptp(np.reshape([burst.toa_s for burst in sent], (-1, 3)), axis=1).max() < 5 / 9600


def test_given_messages_go_out_once_in_order_on_their_channel():
    long, short = b"\x14" * 53, b"\x04" * 21
    messages = [*NmeaWriter().sentences(long, "B"), short, (short, "A")]
    sent = traffic(0, messages=messages)
    assert [burst.payload for burst in sent] == [long, short, short]
    assert (sent[0].channel, sent[2].channel) == ("B", "A")
    assert len(traffic(1, messages=messages, repeat=True)) > 9


def test_the_level_changes_nothing_else():
    weak, strong, other = traffic(1, ebn0_db=3), traffic(1), traffic(1, seed=2)
    assert score(weak, strong) == Score(len(weak), len(weak), 0, 0)
    assert score(weak, [*other, *weak, weak[0]]) == Score(len(weak), len(weak), len(other), 1)


def test_the_block_gives_the_same_samples_and_its_truth():
    settings = {"seconds": 1, "antennas": [(0, 0), (0.5, 0.5)], "liars": 0.5}
    expected = simulate(**settings)
    graph, source, truth = gr.top_block(), gmsk_source(**settings), blocks.message_debug()
    sinks = [blocks.vector_sink_c(), blocks.vector_sink_c()]
    for port, sink in enumerate(sinks):
        graph.connect((source, port), sink)
    graph.msg_connect(source, "sent", truth, "store")
    graph.run()
    assert np.array_equal([sink.data() for sink in sinks], expected.samples)
    told = [pmt.car(truth.get_message(k)) for k in range(truth.num_messages())]
    for key in ("mmsi", "toa_s", "liar", "bearing_deg"):
        values = [pmt.to_python(pmt.dict_ref(meta, pmt.intern(key), pmt.PMT_NIL)) for meta in told]
        assert values == [getattr(burst, key) for burst in expected.sent]


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"sample_rate": 0}, "sample_rate"),
        ({"center_freq": 100e6}, "no AIS channel"),
        ({"center_freq": 161.975e6, "sample_rate": 24e3, "channels": "B"}, "only channel A"),
        ({"ebn0_db": float("nan")}, "ebn0_db"),
        ({"bt": 0.3, "bt_spread": 0.2}, "bt must"),
        ({"ships": 10**9}, "ships"),
        ({"ships": 1.5}, "ships cannot be 1.5"),
        ({"antennas": []}, "antennas"),
        ({"antennas": [1, 2]}, "antennas cannot be"),
        ({"message_types": [6]}, "message_types"),
        ({"messages": [b"abc"]}, "payload"),
        ({"messages": [7]}, "messages cannot be"),
        ({"messages": "ships.nmea"}, "no AIVDM sentence"),
        ({"messages": [bytes(21)], "load": 0}, "load"),
        ({"script": [Transmission(payload=bytes(21), channel="C")]}, "channels"),
        ({"channels": "AE"}, "letters A to D"),
        ({"schedule": "sotdma"}, "random or standard"),
        ({"schedule": "standard", "ships": 0}, "ships"),
        ({"schedule": "standard", "message_types": [1]}, "takes no"),
        ({"messages": [(bytes(21), "A", 7), bytes(21)]}, "every message a slot"),
        ({"messages": [(bytes(21), "A", -1)]}, "slot must"),
        ({"messages": [(bytes(21), "A", 7)] * 65}, "share one slot"),
        ({"messages": [(bytes(21),)]}, "messages cannot be"),
        ({"echo_delay_us": (0, 1e6)}, "echo_delay_us"),
        ({"interferers": [Interferer(kind="radar")]}, "carrier, voice or pager"),
        ({"interferers": [Interferer(offset_hz=30e3)]}, "outside the band"),
        ({"interferers": [Interferer(channels="C")]}, "among AB"),
        ({"interferers": [{"kind": "voice", "level": 3}]}, "interferers cannot be"),
        ({"ebno": 3}, "unknown setting 'ebno'"),
    ],
)
def test_a_wrong_setting_is_named(settings, fault):
    with pytest.raises((ValueError, TypeError), match=fault):
        gmsk_source(**settings)


@pytest.mark.parametrize(("seconds", "fault"), [(0, "how many seconds"), (1e6, "4 GiB")])
def test_a_scene_in_memory_must_fit_there(seconds, fault):
    with pytest.raises(ValueError, match=fault):
        simulate(seconds)


def test_a_script_too_long_for_memory_is_refused_at_once():
    with pytest.raises(ValueError, match="4 GiB"):
        sparseais.simulate(script=[sparseais.Transmission(payload=bytes(21), toa_s=1e7)])


def test_a_message_on_no_known_channel_is_refused():
    with pytest.raises(ValueError, match="channel"):
        sparseais.simulate(messages=[(bytes(21), "E")])


def test_scores_text_in_any_form():
    sim, writer = sparseais.simulate(0.5), sparseais.NmeaWriter()
    lines = [line for burst in sim.sent for line in writer.sentences(burst.payload, burst.channel)]
    assert sim.score(lines).found == sim.score("\n".join(lines).encode()).found == len(sim.sent) > 0
    with pytest.raises(TypeError, match="bursts"):
        sim.score([5])
