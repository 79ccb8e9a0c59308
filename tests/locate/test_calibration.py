# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.locate import Locator, relocate
from gnuradio.sparseais.simulation.arrays import circle, line
from hypothesis import given
from hypothesis import strategies as st
from support.harbour_array import (
    CIRCLE,
    LINE,
    SITE,
    Outcome,
    hear,
    locate,
    random_gains,
    report,
    traffic,
)
from support.snapshots import rms

AHEAD = (-60, 60)
PLACES = np.array(CIRCLE)


def jump(count, at_s=15):
    before, after = random_gains(count, 1), random_gains(count, 2)
    return lambda one: before if one.toa_s < at_s else after


@pytest.mark.parametrize(
    ("positions", "facing", "sector", "worst_rms"),
    [(CIRCLE, None, (0, 360), 0.15), (LINE, 0, AHEAD, 0.08), (circle(9, 2), None, (0, 360), 0.05)],
)
def test_unknown_phases_are_learnt_though_a_tenth_of_the_ships_lie(
    positions, facing, sector, worst_rms
):
    sent = traffic(sector_deg=sector)
    outcome = locate(sent, hear(sent, positions, random_gains(len(positions))), positions, facing)
    assert outcome.with_bearing > 0.98
    assert rms(outcome.errors) < worst_rms
    assert 0.5 < rms(outcome.scores) < 1.1
    assert outcome.caught > 0.95 and outcome.accused == 0
    assert outcome.fixes[0].bearing_deg is None
    assert outcome.notices == [outcome.locator.status().text]


def test_a_slanting_line_typed_to_the_centimetre():
    positions = [(0, 0), (0.52, 0.73), (1.03, 1.47), (1.55, 2.21)]
    sent = traffic(10, sector_deg=(70, 180))
    outcome = locate(sent, hear(sent, positions, random_gains(4)), positions, facing=90)
    assert outcome.with_bearing > 0.9 and rms(outcome.errors) < 0.2


def test_the_channels_may_differ_in_phase():
    delays = np.array([0, 0.1, 0.3, -0.2, 0])
    sent = traffic()
    outcome = locate(sent, hear(sent, gains=lambda one: np.exp(1j * delays * (one.channel == "A"))))
    assert rms(outcome.errors) < 0.15


def on_channels(sent, channels):
    copies = [
        report(one.bearing_deg, one.bearing_deg, toa_s=one.toa_s, mmsi=one.mmsi) for one in sent
    ]
    for n, one in enumerate(copies):
        one.channel = channels[n % len(channels)]
    return copies


@pytest.mark.parametrize("channels", ["CD", "ABCD"])
def test_each_channel_has_its_own_wavelength_and_phases(channels):
    delays = np.array([0, 0.1, 0.3, -0.2, 0])
    sent = on_channels(traffic(10, sector_deg=AHEAD), channels)
    bursts = hear(sent, LINE, lambda one: np.exp(1j * delays * (one.channel in "CD")))
    outcome = locate(sent, bursts, LINE, facing=0)
    assert outcome.with_bearing > 0.9 and rms(outcome.errors[-200:]) < 0.06


def test_a_long_range_report_borrows_the_other_bands_phases_with_a_wider_error():
    sent = [*traffic(5), *(report(0, deg, type=27, mmsi=257_000_001 + deg) for deg in range(20))]
    for one in sent[-20:]:
        one.channel = "C"
    delays = np.array([0, 0.1, 0.2, -0.2, 0])
    outcome = locate(sent, hear(sent, gains=lambda one: np.exp(1j * delays * (one.channel == "C"))))
    assert all(fix.bearing_sigma_deg > 1 for fix in outcome.fixes[-20:])
    assert max(abs(outcome.scores[-20:])) < 3 and len(outcome.notices) == 1


def test_four_ships_are_too_few():
    sent = traffic(5, ships=4, liars=0)
    outcome = locate(sent, hear(sent))
    assert outcome.with_bearing == 0
    assert "5 ships" in outcome.locator.status().text


@pytest.mark.parametrize(
    ("positions", "roughness"),
    [(CIRCLE, 0), (CIRCLE, 0.15), (circle(3, 0.5), 0), (line(2, 0.9), 0)],
)
def test_a_jump_in_phase_is_noticed_and_learnt(positions, roughness):
    sent = traffic(sector_deg=AHEAD)
    bursts = hear(sent, positions, jump(len(positions)), roughness=roughness)
    outcome = locate(sent, bursts, positions, facing=0)
    assert ["jumped" in notice for notice in outcome.notices] == [False, True, False]
    assert outcome.with_bearing > 0.9
    assert outcome.confident_errors == 0 and outcome.accused == 0


@pytest.mark.parametrize(
    ("positions", "roughness"), [(CIRCLE, 0.15), (circle(3, 0.5), 0), (line(2, 0.9), 0)]
)
@pytest.mark.parametrize("kind", ["failed", "stranger", "liar", "aid"])
def test_the_first_burst_after_a_jump_gets_no_wrong_bearing(positions, roughness, kind):
    fields = {"stranger": {"type": 24, "partno": 0, "mmsi": 257_000_002}, "aid": {"type": 21}}
    sent = list(traffic(5, sector_deg=AHEAD))
    sent.insert(-20, report(-40, 20, toa_s=sent[-20].toa_s))
    sent.append(report(-40, 20, toa_s=5, **fields.get(kind, {})))
    # These phases are those of a ship in another direction, so the response fits.
    turned = np.divide(*(hear([report(0, deg)], positions)[0].response for deg in (50, 20)))
    bursts = hear(sent, positions, lambda one: turned if one is sent[-1] else 1, None, roughness)
    if kind == "failed":
        bursts[-1].payload = b""
    outcome = locate(sent, bursts, positions, facing=0)
    assert outcome.locator.status().calibrated and outcome.fixes[-1].bearing_deg is None


def test_hindsight_locates_the_failed_bursts_of_a_small_array():
    sent, positions = traffic(10), circle(3, 0.5)
    bursts = hear(sent, positions)
    for burst in bursts[100:-50:10]:
        burst.payload = b""
    fixes = [fix for _, fix in relocate(bursts, *SITE, positions)]
    failed = Outcome(sent[100:-50:10], fixes[100:-50:10])
    assert failed.with_bearing > 0.95 and failed.confident_errors == 0


def test_a_slow_drift_is_followed():
    sent = traffic()
    rates = np.array([0, 1, 2, -1, 0]) / 400
    outcome = locate(sent, hear(sent, gains=lambda one: np.exp(1j * rates * one.toa_s)))
    assert len(outcome.notices) == 1
    assert rms(outcome.errors) < 0.4 and outcome.confident_errors == 0


def test_time_that_starts_again_is_a_restart():
    sent = traffic(10)
    outcome = locate(sent + sent, hear(sent) + hear(sent, gains=random_gains(5)))
    assert "starts again" in outcome.notices[1]
    assert outcome.with_bearing > 0.95 and outcome.confident_errors == 0


@pytest.mark.parametrize(
    ("real", "suspicion"),
    [
        (PLACES[[0, 2, 1, 3, 4]], "antennas 1 and 2 seem to be swapped"),
        (PLACES[[3, 1, 2, 0, 4]], "antennas 0 and 3 seem to be swapped"),
        (PLACES * [-1, 1], "other way round"),
        (-PLACES, "I and Q"),
        (np.roll(PLACES, -1, axis=0), "turned 72 degrees clockwise"),
        (PLACES * 0.3048, "0.3 times the size"),
        (PLACES * [0.3, 1.7], "do not fit the array"),
    ],
)
def test_a_wrong_array_is_named_and_gives_no_bearing(real, suspicion):
    sent = traffic(10)
    outcome = locate(sent, hear(sent, real, random_gains(5)))
    assert suspicion in outcome.locator.status().text
    assert outcome.with_bearing == 0 and outcome.accused == 0


def test_swapped_cables_on_a_line():
    sent = traffic(10, sector_deg=AHEAD)
    outcome = locate(sent, hear(sent, np.array(LINE)[[0, 1, 2, 4, 3]]), LINE, facing=0)
    assert "antennas 3 and 4" in outcome.locator.status().text
    assert outcome.with_bearing == 0


def test_channels_that_are_not_coherent():
    sent = traffic(10)
    outcome = locate(sent, hear(sent, gains=lambda one: random_gains(5, int(one.toa_s * 1e4))))
    assert "coherent" in outcome.locator.status().text
    assert outcome.with_bearing == 0


def test_ships_in_one_direction_vouch_for_no_other():
    sent = [*traffic(10, sector_deg=(80, 95)), report(200, 200, toa_s=10)]
    outcome = locate(sent, hear(sent, PLACES[[0, 1, 2, 4, 3]] + [[0, 0.01]]))
    assert outcome.fixes[-1].bearing_deg is None
    assert outcome.confident_errors == 0 and outcome.accused == 0


@pytest.mark.parametrize(("from_s", "to_s"), [(0, 99), (15, 99), (0, 10)])
def test_a_dead_antenna_is_named_and_left_out(from_s, to_s):
    sent = traffic()
    outcome = locate(
        sent, hear(sent, gains=lambda one: [1, 1, not from_s <= one.toa_s < to_s, 1, 1])
    )
    assert any("antenna 2 seems dead" in notice for notice in outcome.notices)
    assert ("dead" in outcome.locator.status().text) == (to_s == 99)
    assert outcome.with_bearing > 0.95 and rms(outcome.errors) < 0.2 and outcome.accused == 0


def test_a_dead_antenna_that_cannot_be_spared():
    sent, positions = traffic(10), circle(3, 0.5)
    outcome = locate(sent, hear(sent, positions, [1, 0, 1]), positions)
    assert "antenna 1 seems dead, and the rest do not suffice" in outcome.locator.status().text
    assert outcome.with_bearing == 0


def test_hindsight_gives_the_first_bursts_bearings_and_better_ones():
    sent = traffic()
    bursts = hear(sent, gains=jump(5), bend=lambda bearing: 10 * np.sin(np.radians(2 * bearing)))
    live = locate(sent, bursts)
    same, fixes = zip(*relocate(bursts, *SITE, CIRCLE), strict=True)
    later = Outcome(sent, fixes)
    assert list(same) == bursts
    assert live.fixes[0].bearing_deg is None and fixes[0].bearing_deg is not None
    assert rms(later.errors) < rms(live.errors) / 2
    assert later.with_bearing > live.with_bearing and later.caught >= live.caught
    assert later.confident_errors == 0 and later.accused == 0


def test_hindsight_on_two_antennas_does_not_reach_back_over_a_jump():
    sent, positions = traffic(sector_deg=AHEAD), line(2, 0.9)
    bursts = hear(sent, positions, jump(2))
    later = Outcome(sent, [fix for _, fix in relocate(bursts, *SITE, positions, 0)])
    assert later.with_bearing > 0.95 and later.confident_errors == 0 and later.accused == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*SITE, LINE), "set facing"),
        ((*SITE, LINE, 90), "along the line"),
        ((*SITE, line(4, 1.5), 0), "look alike"),
        ((*SITE, [(0, 0)]), "at least 2"),
        ((*SITE, [(0, 0), (0, 0)], 0), "one place"),
        ((*SITE, [(0, 0), (1, np.nan)], 0), "finite"),
        ((95, 0, CIRCLE), "latitude"),
        (("58.9", None, CIRCLE), "latitude"),
        ((*SITE, [(0, 0), (1,)]), "east, north"),
        ((*SITE, {"a": (0, 0)}), "east, north"),
        ((*SITE, circle(5, 70)), "in metres"),
        ((*SITE, np.add(SITE, PLACES * 1e-5)), "in metres"),
        ((*SITE, LINE, "north"), "facing"),
    ],
)
def test_an_array_that_cannot_work_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Locator(*arguments)


@given(
    st.sampled_from([CIRCLE, circle(3, 0.5), line(2, 0.9), LINE]),
    st.sampled_from([0, 1e-30, 1, 1e15]),
    st.sampled_from([0, 1e-4, 10]),
    st.floats(0, 1),
    st.integers(0, 99),
)
@pytest.mark.filterwarnings("error")
def test_spoilt_responses_give_a_sound_fix_or_none(positions, scale, variance, share, seed):
    rng = np.random.default_rng(seed)
    bursts = hear(traffic(2, sector_deg=AHEAD), positions)
    for burst in bursts:
        if rng.random() < share:
            burst.response = burst.response * rng.choice([0, 1, -1, scale], len(positions))
            burst.response_variance = variance
    for _, fix in relocate(bursts, *SITE, positions, 0):
        assert fix.bearing_deg is None or (0 <= fix.bearing_deg < 360 and fix.bearing_sigma_deg > 0)
