# SPDX-License-Identifier: GPL-3.0-or-later
"""The receiver in a flowgraph."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparseais

RATE = 96_000


def tag(offset, key, value):
    return gr.python_to_tag({"offset": offset, "key": pmt.intern(key), "value": value})


def clock(offset, seconds):
    whole = int(seconds)
    parts = pmt.from_uint64(whole), pmt.from_double(seconds - whole)
    return tag(offset, "rx_time", pmt.make_tuple(*parts))


def run(samples, tags=(), piece=1_000_000, centre=162e6):
    samples = np.atleast_2d(samples)
    graph, store = gr.top_block(), blocks.message_debug()
    receiver = sparseais.receiver(RATE, centre, len(samples))
    for antenna, stream in enumerate(samples):
        source = blocks.vector_source_c(stream, tags=list(tags))
        source.set_max_noutput_items(piece + 7 * antenna)
        graph.connect(source, (receiver, antenna))
    graph.msg_connect(receiver, "bursts", store, "store")
    graph.run()
    pdus = [store.get_message(k) for k in range(store.num_messages())]
    return [sparseais.Burst.from_pdu(pdu) for pdu in pdus], receiver.status()


def everything(bursts):
    return [(b.channel, b.toa_s, b.payload, b.snr_db, b.samples.tobytes()) for b in bursts]


@pytest.mark.parametrize("piece", [13, 509, 100_000])
@pytest.mark.parametrize("antennas", [[(0, 0)], [(0, 0), (0.9, 0)]])
def test_the_same_bursts_however_the_stream_is_cut(piece, antennas):
    scene = {"ebn0_db": 3, "ebn0_span_db": 25, "collisions": 0.3, "tuner_error_hz": 5000}
    sim = sparseais.simulate(seconds=1.5, antennas=antennas, **scene)
    expected = sparseais.receive(sim.samples, RATE)
    bursts, status = run(sim.samples, piece=piece)
    assert everything(bursts) == everything(expected)
    assert status.messages == sum(burst.crc_ok for burst in expected) > 30
    assert status.messages + status.failed_bursts == len(expected)
    assert status.samples == sim.samples.shape[-1]
    assert status.ppm == pytest.approx(5000 / 162, abs=0.2)


def test_packed_samples_give_what_their_floats_do():
    sim = sparseais.simulate(seconds=1, antennas=[(0, 0), (0.9, 0)])
    words = (sim.samples.view(np.float32) * 20_000).astype(np.int16)
    graph, store = gr.top_block(), blocks.message_debug()
    receiver = sparseais.receiver(RATE, antennas=2, format="cs16")
    for antenna, stream in enumerate(words):
        graph.connect(blocks.vector_source_s(stream, vlen=2), (receiver, antenna))
    graph.msg_connect(receiver, "bursts", store, "store")
    graph.run()
    bursts = [sparseais.Burst.from_pdu(store.get_message(k)) for k in range(store.num_messages())]
    floats = (words / np.float32(32768)).view(np.complex64)
    assert bursts and everything(bursts) == everything(sparseais.receive(floats, RATE))
    with pytest.raises(ValueError, match="complex samples"):
        sparseais.receiver(RATE, format="s16")


def test_an_hour_in_is_as_good_as_the_start():
    rate, hour = 38_400, 3600 * 38_400
    scene = {"sample_rate": rate, "center_freq": 161.975e6, "carrier_spread_hz": 500, "ships": 0}
    sim = sparseais.simulate(seconds=4, ebn0_db=30, collisions=1, collision_db=6, **scene)
    graph, store = gr.top_block(), blocks.message_debug()
    joined = blocks.stream_mux(gr.sizeof_gr_complex, [hour, len(sim.samples)])
    graph.connect(blocks.null_source(gr.sizeof_gr_complex), (joined, 0))
    graph.connect(blocks.vector_source_c(sim.samples, repeat=True), (joined, 1))
    receiver = sparseais.receiver(rate, 161.975e6)
    graph.connect(joined, blocks.head(gr.sizeof_gr_complex, hour + len(sim.samples)), receiver)
    graph.msg_connect(receiver, "bursts", store, "store")
    graph.run()
    sent = {each.payload: each.toa_s for each in sim.sent}
    bursts = [sparseais.Burst.from_pdu(store.get_message(k)) for k in range(store.num_messages())]
    errors = [burst.toa_s - 3600 - sent[burst.payload] for burst in bursts if burst.crc_ok]
    assert len(errors) > 0.85 * len(sent)
    assert np.median(np.abs(errors)) < 1e-6


def test_the_last_burst_ends_with_the_stream():
    sim = sparseais.simulate(seconds=1, channels="A")
    last = sim.sent[-1]
    bursts, _ = run(sim.samples[: round((last.toa_s + len(last.symbols) / 9600) * RATE)])
    assert sim.score(bursts).share == 1


def test_times_allow_for_lost_samples():
    sim = sparseais.simulate(seconds=2, ships=0)
    start, gap = 1.8e9, slice(RATE // 2, RATE)
    tags = [clock(0, start), clock(gap.start, start + gap.stop / RATE)]
    bursts, _ = run(np.delete(sim.samples, gap), tags)
    sent = {each.payload: each.toa_s for each in sim.sent}
    decoded = [burst for burst in bursts if burst.crc_ok]
    assert sum(burst.toa_s > 1 for burst in decoded) > 20
    for burst in decoded:
        assert burst.toa_s == pytest.approx(sent[burst.payload], abs=3e-6)
        assert burst.unix_time == pytest.approx(start + sent[burst.payload], rel=0, abs=3e-6)


def test_a_clock_from_power_on_is_not_unix_time():
    bursts, _ = run(sparseais.simulate(seconds=0.5).samples, [clock(0, 12.5)])
    assert {burst.unix_time for burst in bursts} == {0}


def test_retuning():
    first = sparseais.simulate(seconds=0.5, seed=1)
    second = sparseais.simulate(seconds=0.5, seed=2, center_freq=162.01e6)
    tags = [
        tag(RATE // 2, "rx_freq", pmt.from_double(100e6)),
        tag(RATE, "rx_freq", pmt.from_double(162.01e6)),
        tag(RATE + 9, "rx_freq", pmt.intern("nonsense")),
        tag(RATE + 9, "rx_time", pmt.from_long(3)),
    ]
    bursts, _ = run(np.r_[first.samples, first.samples, second.samples], tags)
    expected = [each.toa_s for each in first.sent] + [each.toa_s + 1 for each in second.sent]
    assert sorted(burst.toa_s for burst in bursts) == pytest.approx(sorted(expected), abs=3e-6)


def test_status_of_a_bad_input():
    noise = np.random.default_rng(0).normal(size=(RATE, 2))
    assert not run(np.full(RATE, 0.5 + 0.5j))[1].alive
    healthy = run(noise @ [1, 1j])[1]
    assert (healthy.alive, healthy.ppm, healthy.invalid_samples) == (True, None, 0)
    assert healthy.clipped_share < 0.001
    assert run(noise.clip(-1, 1) @ [1, 1j])[1].clipped_share > 0.4
    assert run(np.r_[noise @ [1, 1j], np.nan, np.inf])[1].invalid_samples == 2


def test_pdus_open_in_python():
    burst = sparseais.receive(sparseais.simulate(seconds=0.5).samples, RATE)[0]
    meta, samples = pmt.to_python(burst.to_pdu())
    assert (meta["mmsi"], meta["crc_ok"], meta["sample_rate"]) == (burst.mmsi, True, 38_400)
    assert bytes(meta["payload"]) == burst.payload
    assert np.array_equal(samples, burst.samples)


@pytest.mark.parametrize(
    "pdu",
    [
        pmt.from_long(3),
        pmt.cons(pmt.to_pmt({"channel": "E"}), pmt.make_c32vector(4, 0)),
        pmt.cons(pmt.to_pmt({"toa_s": "soon"}), pmt.make_c32vector(4, 0)),
        pmt.cons(pmt.to_pmt({"antennas": 3}), pmt.make_c32vector(4, 0)),
        pmt.cons(pmt.make_dict(), pmt.make_u8vector(4, 0)),
    ],
    ids=lambda _: "",
)
def test_what_is_not_a_burst_is_refused(pdu):
    with pytest.raises(ValueError, match="burst"):
        sparseais.Burst.from_pdu(pdu)
