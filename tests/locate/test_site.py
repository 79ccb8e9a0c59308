# SPDX-License-Identifier: GPL-3.0-or-later
"""Sites that are not as their station file says: misplaced, turned, swaying, or by a wall."""

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from gnuradio.sparseais.locate import Locator, relocate
from gnuradio.sparseais.simulation.arrays import circle, line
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


def moored(ranges_m, sector=(0, 360), ships=30, rounds=6, seed=1):
    """Honest ships that report in turn."""
    rng = np.random.default_rng(seed)
    places = list(
        zip(
            rng.uniform(*sector, ships),
            rng.permutation(np.geomspace(*ranges_m, ships)),
            strict=True,
        )
    )
    return [
        report(bearing, bearing, range_m, toa_s=ships * k + n, mmsi=257_000_100 + n)
        for k in range(rounds)
        for n, (bearing, range_m) in enumerate(places)
    ]


def live_and_later(sent, bursts, positions):
    """Every third burst fails its CRC, so that it has no position of its own to be judged by."""
    for burst in bursts[::3]:
        burst.payload = b""
    later = Outcome(sent, [fix for _, fix in relocate(bursts, *SITE, positions, 0)])
    return locate(sent, bursts, positions, facing=0), later


@pytest.mark.parametrize(
    ("positions", "sector", "ranges_m", "offset_m", "towards_deg", "point"),
    [
        (CIRCLE, (0, 360), (500, 40e3), 550, 0, "south"),
        (CIRCLE, (0, 360), (400, 2500), 780, 135, "north-west"),
        (CIRCLE, (0, 360), (700, 40e3), 3000, 270, "east"),
        (LINE, AHEAD, (500, 40e3), 300, 90, "west"),
    ],
)
def test_a_misplaced_station_accuses_nobody_and_learns_its_place(
    positions, sector, ranges_m, offset_m, towards_deg, point
):
    sent = [*moored(ranges_m, sector), report(50, 10, 900, toa_s=200)]
    given, notices = Geodesic.WGS84.Direct(*SITE, towards_deg, offset_m), []
    locator = Locator(given["lat2"], given["lon2"], positions, 0, notices.append)
    *honest, liar = map(locator.locate, hear(sent, positions, random_gains(5)))
    outcome = Outcome(sent[:-1], honest)
    assert outcome.accused == 0 and outcome.overconfident == 0 and outcome.with_bearing > 0.85
    assert rms(outcome.errors[-60:]) < 0.15
    assert {fix.position_check for fix in honest[-30:]} == {"consistent"}
    assert liar.position_check == "mismatch"
    assert liar.claimed_range_m == pytest.approx(900, abs=100)
    assert Geodesic.WGS84.Inverse(*SITE, *locator.status().position)["s12"] < 100
    assert f" m {point} of its given position, at latitude 58." in notices[-1]


@pytest.mark.parametrize("seed", [1, 6, 7, 8])
def test_a_site_that_bends_bearings_is_not_taken_for_a_misplaced_one(seed):
    sent = traffic(5, seed, ships=10, sector_deg=AHEAD)
    outcome = locate(sent, hear(sent, LINE, random_gains(5), lambda _: 12), LINE, facing=0)
    assert outcome.notices == ["the array is calibrated from the ships"]
    assert outcome.overconfident == 0 and outcome.accused == 0


@pytest.mark.parametrize(
    ("positions", "sector", "degrees"),
    [(CIRCLE, (0, 360), 2), (CIRCLE, (0, 360), -8), (LINE, AHEAD, 1), (circle(3, 0.5), AHEAD, 8)],
)
def test_a_turn_is_named_and_hindsight_stops_at_it(positions, sector, degrees):
    sent = traffic(20, sector_deg=sector)
    bursts = hear(sent, positions, random_gains(len(positions)), yaw=lambda s: degrees * (s > 10))
    live, later = live_and_later(sent, bursts, positions)
    words = live.notices[1].split("seems to have turned ")[1].split()
    assert float(words[0]) == pytest.approx(abs(degrees), abs=0.4)
    assert words[2] == ("clockwise," if degrees > 0 else "anticlockwise,")
    assert len(live.notices) == 3 and live.locator.status().calibrated
    for outcome in (live, later):
        assert outcome.overconfident <= 0.005 and outcome.accused == 0
    assert later.with_bearing > 0.9 and rms(later.errors) < 0.5


def test_hindsight_stops_at_a_turn_that_was_too_gentle_to_notice():
    sent = traffic(20)
    live, later = live_and_later(sent, hear(sent, yaw=lambda time_s: time_s / 4), CIRCLE)
    assert live.overconfident <= 0.005 and later.overconfident <= 0.005
    assert later.with_bearing > 0.9


@pytest.mark.parametrize(("degrees", "period_s", "from_s"), [(1, 5, 0), (4, 0.7, 8), (12, 8, 4)])
def test_a_swaying_array_gets_wide_errors(degrees, period_s, from_s):
    def yaw(time_s):
        return degrees * np.sin(2 * np.pi * time_s / period_s) * (time_s > from_s)

    sent = traffic(20)
    live, later = live_and_later(sent, hear(sent, yaw=yaw), CIRCLE)
    for outcome in (live, later):
        assert outcome.overconfident <= 0.01 and outcome.accused == 0
        assert np.median(outcome.sigmas[-200:]) > degrees / 3


def test_a_line_that_swings_ships_past_its_end_accuses_nobody():
    sent = traffic(20, liars=0, sector_deg=AHEAD)
    bursts = hear(sent, LINE, yaw=lambda time_s: 30 * np.sin(time_s / 3) * (time_s > 5))
    for outcome in live_and_later(sent, bursts, LINE):
        assert outcome.overconfident <= 0.01 and outcome.accused == 0


def test_errors_narrow_again_when_the_sway_has_ended():
    sent = [*moored((5e3, 40e3)), *moored((5e3, 40e3), rounds=3)]
    for one in sent[-90:]:
        one.toa_s += 4000
    outcome = locate(sent, hear(sent, yaw=lambda time_s: 5 * np.sin(time_s) * (100 < time_s < 200)))
    assert ["sway" in notice for notice in outcome.notices] == [False, True, False]
    assert np.median(outcome.sigmas[-30:]) < np.median(outcome.sigmas[-120:-90]) / 3


def test_a_few_ships_off_their_positions_are_no_sign_of_a_turn():
    sent = list(traffic(20, liars=0))
    for n in range(200, len(sent), 6):
        sent[n] = report(
            90 * (n % 4) + 5, 90 * (n % 4), toa_s=sent[n].toa_s, mmsi=257_000_001 + n % 4
        )
    outcome = locate(sent, hear(sent))
    assert len(outcome.notices) == 1 and np.median(outcome.sigmas[-200:]) < 0.3


@pytest.mark.parametrize(
    ("positions", "wall", "seed"),
    [
        (line(2, 0.9), (50, 30, 0.5), 1),
        (line(2, 0.9), (50, 30, 0.5), 2),
        (line(2, 0.9), (280, 9, 0.4), 3),
        (circle(3, 0.5), (300, 80, 0.35), 4),
        (CIRCLE, (200, 12, 0.25), 5),
    ],
)
def test_a_wall_widens_the_errors_and_accuses_nobody(positions, wall, seed):
    sent = traffic(10, seed, ships=30, liars=0, sector_deg=AHEAD)
    bursts = hear(sent, positions, random_gains(len(positions)), wall=wall)
    for outcome in live_and_later(sent, bursts, positions):
        assert outcome.with_bearing > 0.02
        assert outcome.overconfident <= 0.01 and outcome.accused == 0


def test_ships_heard_only_by_a_reflection_get_its_bearing_and_spoil_no_other():
    sent = list(traffic(10, liars=0))
    echoed = range(100, len(sent), 10)
    for k, n in enumerate(echoed):
        sent[n] = report((140, 250)[k % 2], 50, toa_s=sent[n].toa_s, mmsi=257_000_001 + k % 2)
    outcome = locate(sent, hear(sent))
    assert {outcome.fixes[n].position_check for n in echoed} == {"mismatch"}
    assert outcome.accused == len(echoed) and len(outcome.notices) == 1
    assert rms(outcome.errors) < 0.2
