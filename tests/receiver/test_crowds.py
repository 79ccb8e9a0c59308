# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts that overlap, on one antenna and on several."""

import numpy as np
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.simulation import circle

RATE = 96e3
SHIPS = {"ships": 0, "h_spread": 0.05, "bt_spread": 0.1, "carrier_spread_hz": 500, "fading": 0.3}
CROWD = SHIPS | {"seconds": 4, "ebn0_db": 25, "collisions": 1}


@pytest.mark.parametrize(
    ("scene", "least"),
    [
        ({"collision_db": 10}, 0.9),
        ({"collision_db": 6}, 0.85),
        ({"collision_db": 3}, 0.7),
        ({"collision_db": 0}, 0.55),
        ({"collision_db": 20, "ebn0_db": 35}, 0.9),
        ({"collision_db": 10, "collision_offset_bits": 200, "load": 0.2}, 0.85),
        ({"collision_db": 0, "collision_offset_bits": 200, "load": 0.2}, 0.45),
        ({"collision_db": 10, "collision_depth": 3, "ebn0_db": 35}, 0.8),
        ({"collision_db": 0, "antennas": circle(5, 0.7)}, 0.95),
        ({"collision_db": 0, "collision_depth": 3, "antennas": circle(5, 0.7)}, 0.85),
        ({"collision_db": 0, "collision_offset_bits": 200, "antennas": circle(5, 0.7)}, 0.85),
    ],
)
def test_collisions(scene, least):
    sim = sparseais.simulate(**CROWD | scene)
    result = sim.score(sparseais.receive(sim.samples, RATE))
    assert (result.false, result.repeated) == (0, 0)
    assert result.share >= least


def overlap(*bursts):
    """Each as its time and its Eb/N0."""
    payloads = [each.payload for each in sparseais.simulate(seconds=1, message_types=[1]).sent]
    script = [
        sparseais.Transmission(payload=payload, toa_s=toa_s, ebn0_db=ebn0_db, freq_offset_hz=90 * k)
        for k, (payload, (toa_s, ebn0_db)) in enumerate(zip(payloads, bursts, strict=False))
    ]
    return sparseais.simulate(script=script)


def test_a_weak_burst_is_read_once_the_strong_one_that_cut_in_is_gone():
    found = []
    for later_s in np.linspace(0.002, 0.022, 40):
        sim = overlap((0.1, 15), (0.1 + later_s, 30))
        bursts = sparseais.receive(sim.samples, RATE)
        found.append(sim.score(bursts).found)
        assert all(burst.collided for burst in bursts if burst.crc_ok)
    assert min(found) >= 1
    assert found.count(2) >= 22


def test_each_burst_comes_out_without_the_other():
    sim = overlap((0.1, 35), (0.1002, 25))
    for burst in sparseais.receive(sim.samples, RATE):
        clean = sparseais.modulate(burst.symbols, burst.h, burst.bt)[48:-32]
        heard = burst.samples[48:-32]
        assert abs(np.vdot(clean, heard)) > 0.98 * np.linalg.norm(clean) * np.linalg.norm(heard)


@pytest.mark.parametrize(("count", "ebn0_db"), [(2, 5), (5, 2.5), (16, -2)])
def test_antennas_add_up_without_calibration(count, ebn0_db):
    errors = {"phase_error_deg": 180, "gain_error_db": 1}
    sim = sparseais.simulate(seconds=3, ebn0_db=ebn0_db, antennas=circle(count, 0.7), **errors)
    result = sim.score(sparseais.receive(sim.samples, RATE))
    assert result.share >= 0.9
    assert result.false == 0


@pytest.mark.parametrize("fault", ["dead", "noisy"])
def test_a_bad_antenna_costs_only_its_share(fault):
    sim = sparseais.simulate(seconds=3, ebn0_db=6, antennas=circle(4, 0.7))
    samples = sim.samples.copy()
    noise = np.random.default_rng(0).normal(size=(samples.shape[1], 2)) @ [1, 1j]
    samples[0] = 0 if fault == "dead" else 10 * np.sqrt(sim.noise_power) * noise
    assert sim.score(sparseais.receive(samples, RATE)).share >= 0.95


@pytest.mark.parametrize("collisions", [0, 1])
def test_the_response_points_at_the_ship_within_its_stated_error(collisions):
    positions = np.array(circle(5, 0.7))
    scene = {"ships": 0, "carrier_spread_hz": 500, "collisions": collisions, "collision_db": 3}
    sim = sparseais.simulate(seconds=3, ebn0_db=20, antennas=positions.tolist(), **scene)
    sent = {each.payload: each for each in sim.sent}
    misfits = []
    for burst in sparseais.receive(sim.samples, RATE):
        if burst.crc_ok:
            bearing = np.radians(sent[burst.payload].bearing_deg)
            wavelength = 299_792_458 / {"A": 161.975e6, "B": 162.025e6}[burst.channel]
            ideal = np.exp(2j * np.pi * positions @ [np.sin(bearing), np.cos(bearing)] / wavelength)
            error = burst.response - ideal * np.vdot(ideal, burst.response) / 5
            misfits.append(np.sum(abs(error) ** 2) / 4 / burst.response_variance)
    assert len(misfits) > 80
    assert 0.6 < np.mean(misfits) < 1.5
