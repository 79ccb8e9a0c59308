# SPDX-License-Identifier: GPL-3.0-or-later
import re

import numpy as np
import pytest
from gnuradio.sparseais.doa import estimate_doa, simulate_snapshots
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly
from support.snapshots import circle, rms, turn

ANGLES = (-24.3, 6.1)
BLOCK = simulate_snapshots(ANGLES, 20)


@pytest.mark.parametrize("factor", [2, 4, 20])
@pytest.mark.parametrize("angles", [(), ANGLES])
def test_oversampling_invents_no_source_and_no_precision(factor, angles):
    blocks = np.array([simulate_snapshots(angles, snapshots=30, seed=n) for n in range(100)])
    estimates = estimate_doa(resample_poly(blocks, factor, 1, axis=2))
    assert [len(estimate.angles_deg) for estimate in estimates] == [len(angles)] * 100
    if angles:
        assert 0.7 < rms([(e.angles_deg - angles) / e.sigmas_deg for e in estimates]) < 1.3


@pytest.mark.parametrize("elements", [5, 10, 32])
@pytest.mark.parametrize(("snr_db", "snapshots"), [(10, 50), (40, 50), (0, 3000), (40, 1000)])
def test_gain_and_phase_errors_invent_no_source(elements, snr_db, snapshots):
    scene = {"elements": elements, "snapshots": snapshots, "gain_error_db": 1, "phase_error_deg": 5}
    for seed in range(20):
        estimate = estimate_doa(simulate_snapshots(ANGLES, snr_db, seed=seed, **scene))
        assert estimate.angles_deg == pytest.approx(ANGLES, abs=2)


@pytest.mark.parametrize("angles", [(), ANGLES])
def test_one_noisy_antenna_invents_no_source(angles):
    for seed in range(10):
        block = simulate_snapshots(angles, snapshots=500, seed=seed)
        block[1] += simulate_snapshots((), 0, snapshots=500, seed=100 + seed)[0]
        assert estimate_doa(block).angles_deg == pytest.approx(angles, abs=0.3)


def test_a_calibration_is_divided_out():
    gains = np.exp(1j * np.arange(10) ** 2) * np.linspace(0.5, 2, 10)
    estimate = estimate_doa(BLOCK * gains[:, None], calibration=gains)
    assert estimate.angles_deg == pytest.approx(estimate_doa(BLOCK).angles_deg, abs=1e-4)


@pytest.mark.parametrize("method", ["fast", "paper"])
@pytest.mark.parametrize("scale", [1e-280, 1e-20, 32767, 1e280])
def test_scale_does_not_matter(method, scale):
    scaled = estimate_doa(BLOCK.astype(complex) * scale, method=method)
    assert scaled.angles_deg == pytest.approx(estimate_doa(BLOCK, method=method).angles_deg)


@pytest.mark.parametrize("snapshots", [1, 1025, 1_000_000])
def test_any_number_of_snapshots(snapshots):
    estimate = estimate_doa(simulate_snapshots([20], 30, elements=4, snapshots=snapshots))
    assert estimate.angles_deg == pytest.approx([20], abs=2 / np.sqrt(snapshots))


def test_any_layout_in_memory():
    expected = estimate_doa(BLOCK).angles_deg
    wide = np.repeat(BLOCK, 2, axis=1)
    for same in (np.asfortranarray(BLOCK), wide[:, ::2], BLOCK.astype(">c16"), BLOCK.tolist()):
        assert estimate_doa(same).angles_deg == pytest.approx(expected)
    assert estimate_doa(np.zeros((0, 10, 50), complex)) == []


@pytest.mark.parametrize("left", ["zeros", "noise", "hum"])
@pytest.mark.parametrize("sources", [None, 2])
def test_a_dead_antenna_is_named_and_left_out(left, sources):
    block = BLOCK.copy()
    block[3] = {"zeros": 0, "noise": simulate_snapshots((), 20)[0], "hum": 5}[left]
    estimate = estimate_doa(block, sources)
    assert estimate.dead_antennas == [3]
    assert estimate.angles_deg == pytest.approx(ANGLES, abs=0.1)


@pytest.mark.parametrize(("elements", "snr_db"), [(5, 10), (10, -4), (10, 0), (10, 10)])
def test_an_antenna_where_coherent_sources_cancel_is_not_dead(elements, snr_db):
    scene = {"elements": elements, "correlation": 1}
    blocks = np.array([simulate_snapshots((-30, 9.6), snr_db, seed=n, **scene) for n in range(500)])
    assert not any(estimate.dead_antennas for estimate in estimate_doa(blocks, 2))


def test_a_dead_antenna_that_cannot_be_spared():
    with pytest.raises(ValueError, match="antenna 1 is dead"):
        estimate_doa(BLOCK[:3] * [[1], [0], [1]], 2)


def test_snapshots_are_simulated_on_any_positions_that_can_be_searched():
    uneven = [0, 0.5, 1.2, 2]
    estimate = estimate_doa(simulate_snapshots(-20, 30, positions=uneven), positions=uneven)
    assert estimate.angles_deg == pytest.approx([-20], abs=0.2)
    with pytest.raises(ValueError, match="snapshots"):
        simulate_snapshots(10, snapshots=-1)


def test_silence():
    assert len(estimate_doa(np.zeros((4, 9))).angles_deg) == 0
    with pytest.raises(ValueError, match="zero"):
        estimate_doa(np.zeros((4, 9)), 1)


def test_more_sources_than_the_array_holds():
    crowd = simulate_snapshots((-70, -38, -30, 0, 8, 40), 20, elements=4, snapshots=5000)
    with pytest.raises(ValueError, match="more sources than the 3"):
        estimate_doa(crowd)


@pytest.mark.parametrize(
    "geometry",
    [
        {"spacing": 0.94},
        {"positions": [0, 1, 3, 4]},
        {"positions": [(0, 0), (0, 1), (1, 0), (1, 1)]},
        {"positions": [(0, 0), (0.3, 0.3), (0.6, 0.6), (0.8, 0.8)]},
    ],
)
def test_an_ambiguous_array_is_refused_with_a_sector_that_works(geometry):
    with pytest.raises(ValueError, match="sector=") as refusal:
        estimate_doa(BLOCK[:4], 1, **geometry)
    low, high = map(float, re.search(r"sector=\((.*), (.*)\)", str(refusal.value)).groups())
    assert high - low > 40
    assert low <= estimate_doa(BLOCK[:4], 1, sector=(low, high), **geometry).angles_deg[0] <= high


def test_a_source_outside_the_sector_leaves_no_ghost_inside():
    block = simulate_snapshots((-10, 50), 10, levels_db=(0, 20))
    assert estimate_doa(block, sector=(-30, 30)).angles_deg == pytest.approx([-10], abs=0.3)


@given(st.floats(0, 359.99), st.integers(3, 9))
def test_a_circle_sees_all_round(bearing, count):
    places = circle(count, 0.25)
    lead = places @ [np.sin(np.radians(bearing)), np.cos(np.radians(bearing))]
    found = estimate_doa(np.exp(2j * np.pi * lead)[:, None], 1, positions=places).angles_deg
    assert 0 <= found[0] < 360
    assert turn(found - bearing) == pytest.approx([0], abs=1e-3)


@given(st.floats(-85, 85))
def test_an_uneven_line(angle):
    places = np.array([0, 0.5, 2, 3])
    wave = np.exp(-2j * np.pi * places * np.sin(np.radians(angle)))
    found = estimate_doa(wave[:, None], 1, positions=places).angles_deg
    assert found == pytest.approx([angle], abs=0.01)


@settings(max_examples=300)
@given(
    st.integers(2, 12),
    st.integers(1, 40),
    st.lists(st.floats(-90, 90), max_size=5),
    st.sampled_from([-10, 10, 60, np.inf]),
    st.sampled_from([0, 1]),
    st.one_of(st.none(), st.integers(1, 4)),
    st.sampled_from([None, (-5, 5), (20, 90)]),
)
def test_any_scene_gives_a_sound_answer_or_a_clear_error(
    elements, snapshots, angles, snr_db, correlation, sources, sector
):
    block = simulate_snapshots(
        angles, snr_db, elements=elements, snapshots=snapshots, correlation=correlation
    )
    try:
        estimate = estimate_doa(block, sources, sector=sector, spectrum_points=31)
    except ValueError as error:
        assert re.search("sources|zero|dead", str(error))
        return
    low, high = sector or (-90, 90)
    assert sources in (None, len(estimate.angles_deg))
    assert np.all(np.diff([low - 1e-9, *estimate.angles_deg, high + 1e-9]) >= 0)
    assert np.all(estimate.powers > 0) and np.all(estimate.sigmas_deg > 0)
    assert np.all(np.isfinite(estimate.spectrum))


@pytest.mark.parametrize(
    ("block", "options", "message"),
    [
        (BLOCK * [[1], [1], [np.nan], *[[1]] * 7], {}, "antenna 2 is NaN"),
        (np.stack([BLOCK, BLOCK + np.inf]), {}, "block 1"),
        (BLOCK[0], {}, "antennas by snapshots"),
        ([["a"]], {}, "numbers"),
        (BLOCK[:1], {}, "2 to 32"),
        (BLOCK.T, {}, "2 to 32"),
        (BLOCK[:, :0], {}, "at least one"),
        (BLOCK, {"sources": 10}, "1 to 9 sources"),
        (BLOCK, {"sources": 0}, "1 to 9 sources"),
        (BLOCK, {"sources": 1.5}, "whole number"),
        (BLOCK, {"spacing": np.nan}, "spacing"),
        (BLOCK, {"spacing": 1e9}, "wavelengths"),
        (BLOCK, {"method": "music"}, "fast, paper"),
        (BLOCK, {"sector": (10, 5)}, "low, high"),
        (BLOCK, {"sector": 5}, "low, high"),
        (BLOCK, {"sector": (0, 120)}, "-90 to 90"),
        (BLOCK, {"positions": circle(4, 1)}, "each row"),
        (BLOCK, {"positions": np.zeros((10, 2))}, "one place"),
        (BLOCK, {"positions": circle(10, 0.5), "method": "paper"}, "even line"),
        (BLOCK, {"calibration": [1, 1]}, "one gain per antenna"),
        (BLOCK, {"calibration": np.arange(10)}, "zero"),
        (BLOCK, {"method": "paper", "step": 1}, "step must"),
        (BLOCK, {"colour": 1}, "colour"),
        (BLOCK, {"sources": [1]}, "whole number"),
        (BLOCK, {"sources": 2**40}, "whole number"),
        (BLOCK, {"spacing": [0.5]}, "spacing"),
        (BLOCK, {"sector": ("a", "b")}, "low, high"),
        (BLOCK, {"calibration": "gains.npy"}, "calibration"),
        (BLOCK, {"positions": np.ones((10, 3))}, "east, north"),
    ],
)
def test_bad_arguments_are_named(block, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate_doa(block, **options)
