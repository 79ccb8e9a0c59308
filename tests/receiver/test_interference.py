# SPDX-License-Identifier: GPL-3.0-or-later
"""Carriers, clicks and neighbours."""

import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.simulation import circle
from support.interference import CASES, HARBOUR, RATE, Site


@pytest.fixture(scope="module")
def harbour():
    return sparseais.simulate(seconds=8, **HARBOUR)


@pytest.mark.parametrize("case", CASES)
def test_ships_are_heard_through_it(harbour, case):
    samples = harbour.samples + CASES[case](Site(harbour))
    result = harbour.score(sparseais.receive(samples, RATE))
    assert result.false == 0 and result.share > 0.85


@pytest.mark.parametrize("case", CASES)
def test_alone_it_gives_no_message_and_few_failed_bursts(case):
    empty = sparseais.simulate(seconds=4, sample_rate=RATE, load=0)
    bursts = sparseais.receive(empty.samples + CASES[case](Site(empty)), RATE)
    assert not any(burst.crc_ok for burst in bursts) and len(bursts) < 20


def test_a_cancelled_carrier_leaves_the_measurements_right(harbour):
    def measured(samples):
        bursts = sparseais.receive(samples, RATE)
        return {b.payload: (b.snr_db, b.toa_s) for b in bursts if b.crc_ok and b.toa_s > 2}

    clean, spurred = (
        measured(harbour.samples),
        measured(harbour.samples + Site(harbour).spurs(3e3, 30)),
    )
    assert len(spurred) > 0.99 * len(clean)
    changes = np.array([np.subtract(spurred[key], clean[key]) for key in clean.keys() & spurred])
    assert (np.sqrt(np.mean(changes**2, axis=0)) < [0.3, 200e-9]).all()


def test_each_antenna_loses_its_own_carrier():
    sim = sparseais.simulate(seconds=8, antennas=circle(3, 0.5), **HARBOUR)
    spurs = [Site(sim).spurs(hz, 35) for hz in (-2e3, 1e3, 1e3)]
    assert sim.score(sparseais.receive(sim.samples + spurs, RATE)).share > 0.9


@pytest.mark.parametrize("rate", [62_500, 96e3, 1.536e6])
def test_the_edges_of_strong_bursts_are_not_clicks(rate):
    sim = sparseais.simulate(seconds=5, sample_rate=rate, ebn0_db=60, load=0.2, ships=0)
    assert sim.score(sparseais.receive(sim.samples, rate)).share == 1


@pytest.mark.parametrize("scene", [{"ships": 2}, {"ships": 50, "message_types": [5, 24]}])
def test_ships_on_one_frequency_are_not_a_carrier(scene):
    sim = sparseais.simulate(seconds=60, ebn0_db=22, load=1, seed=7, **scene)
    bursts = sparseais.receive(sim.samples, 96e3)
    assert sim.score(bursts).share == 1 and not any(burst.collided for burst in bursts)


@pytest.mark.parametrize("ebn0_db", [10, 25, 45])
def test_a_carrier_is_found_with_every_slot_in_use(ebn0_db):
    sim = sparseais.simulate(seconds=8, load=1, **HARBOUR)
    samples = sim.samples + Site(sim).spurs(-1800, ebn0_db)
    assert sim.score(sparseais.receive(samples, RATE)).share > 0.88
