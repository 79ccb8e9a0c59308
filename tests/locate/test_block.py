# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais.locate import Fix, Locator, relocate
from support.harbour_array import CIRCLE, SITE, hear, locate, random_gains, report, traffic

GAINS = random_gains(5)


def through_block(messages, block=None):
    notices, store = [], blocks.message_debug()
    block = block or sparseais.locator(*SITE, CIRCLE, notify=notices.append)
    graph = gr.top_block()
    graph.msg_connect(block, "bursts", store, "store")
    for message in messages:
        block._post(pmt.intern("bursts"), message)
    block._post(pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1)))
    graph.run()
    return [store.get_message(i) for i in range(store.num_messages())], notices


def failed(*ships, gains=GAINS):
    """A burst of (bearing, Eb/N0) pairs that failed its CRC."""
    rng = np.random.default_rng(1)
    samples = 0
    for bearing, ebn0_db in ships:
        (response,) = (burst.response for burst in hear([report(0, bearing)], gains=gains))
        waveform = sparseais.modulate(rng.choice([-1, 1], 224))
        samples = samples + np.outer(response, waveform) * np.sqrt(10 ** (ebn0_db / 10) / 4)
    noise = rng.normal(size=(5, 980, 2)) @ [1, 1j] / np.sqrt(2)
    burst = sparseais.Burst()
    burst.samples, burst.noise_power, burst.toa_s = samples + noise[:, : len(waveform)], 1, 5
    return burst


def fix_of(burst):
    sent = traffic(5)
    return locate(sent, hear(sent, gains=GAINS)).locator.locate(burst)


def test_the_block_adds_each_fix_to_its_burst():
    sent = traffic(5)
    bursts = hear(sent)
    messages, notices = through_block([burst.to_pdu() for burst in bursts])
    expected = locate(sent, bursts)
    assert notices == expected.notices
    for message, burst, fix in zip(messages, bursts, expected.fixes, strict=True):
        meta = pmt.to_python(pmt.car(message))
        assert meta["mmsi"] == burst.mmsi
        assert {name: meta.get(name) for name in vars(fix)} == vars(fix)


def test_a_replayed_burst_loses_the_fix_that_it_came_with():
    located, _ = through_block([burst.to_pdu() for burst in hear(traffic(5))])
    assert "bearing_deg" in pmt.to_python(pmt.car(located[-1]))
    (again,), _ = through_block(located[-1:])
    meta = pmt.to_python(pmt.car(again))
    assert "bearing_deg" not in meta and meta["position_check"] == "unknown"


def test_what_cannot_be_located_passes_through():
    three, broken = hear(traffic(5)[:1], CIRCLE[:3])[0], hear(traffic(5)[:1])[0]
    broken.response = [np.nan] * 5
    given = [three.to_pdu(), pmt.intern("hello"), broken.to_pdu(), sparseais.Burst().to_pdu()]
    block = sparseais.locator(*SITE, CIRCLE)
    messages, _ = through_block([*given, three.to_pdu()], block)
    assert len(messages) == 5
    assert f"{block.rejected} messages" in block.trouble() and block.rejected >= 3
    assert "a burst has 3 antennas, but 5 have positions" in block.trouble()


def test_every_exception_is_counted_and_costs_no_message(monkeypatch):
    monkeypatch.setattr(Locator, "locate", lambda *_: 1 / 0)
    block = sparseais.locator(*SITE, CIRCLE)
    messages, _ = through_block([burst.to_pdu() for burst in hear(traffic(5)[:12])], block)
    assert len(messages) == block.failures == 12
    assert "12 messages" in block.trouble() and "division by zero" in block.trouble()


def test_a_message_from_a_log_passes_through_untouched():
    message = sparseais.Burst.from_message(report(0, 0).payload, "B")
    pdu = message.to_pdu()
    unnamed = pmt.cons(pmt.dict_delete(pmt.car(pdu), pmt.intern("channel")), pmt.cdr(pdu))
    messages, notices = through_block([pdu, unnamed])
    assert all(map(pmt.eq, messages, [pdu, unnamed])) and len(messages) == 2 and not notices
    assert fix_of(message) == Fix()
    assert [fix for _, fix in relocate([message], *SITE, CIRCLE)] == [Fix()]


@pytest.mark.parametrize(
    "ships",
    [
        [(70, 0)],
        [(70, 30)],
        [(70, 15), (200, 12)],
        [(70, 15), (100, 9)],
        [(70, 20), (300, 15), (180, 15)],
    ],
)
def test_a_burst_that_failed_its_crc_gets_its_strongest_ships_bearing(ships):
    fix = fix_of(failed(*ships))
    assert fix.bearing_deg == pytest.approx(70, abs=min(2.5, 4 * fix.bearing_sigma_deg))
    assert fix.position_check == "unknown"


def test_the_locator_takes_bursts_and_not_their_pdus():
    with pytest.raises(ValueError, match="must be a Burst"):
        fix_of(sparseais.Burst().to_pdu())


def test_a_failed_burst_of_noise_or_under_other_phases_gets_none():
    assert fix_of(failed((70, -40))).bearing_deg is None
    for seed in range(1, 8):
        assert fix_of(failed((70, 12), gains=random_gains(5, seed))).bearing_deg is None
