# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.sparseais.locate import relocate
from support.harbour_array import CIRCLE, LINE, SITE, hear, locate, random_gains, report, traffic
from support.snapshots import rms, turn


def after_calibrating(*more, positions=CIRCLE, facing=None, sector=(0, 360)):
    sent = [*traffic(5, sector_deg=sector), *more]
    outcome = locate(sent, hear(sent, positions, random_gains(len(positions))), positions, facing)
    return outcome.fixes[-len(more) :]


@pytest.mark.parametrize(
    ("claimed", "check"),
    [(100, "consistent"), (110, "unknown"), (120, "mismatch"), (280, "mismatch")],
)
def test_the_check_follows_the_distance_from_the_claim(claimed, check):
    (fix,) = after_calibrating(report(claimed, 100))
    assert fix.position_check == check
    assert fix.bearing_deg == pytest.approx(100, abs=0.3)
    assert (fix.claimed_bearing_deg, fix.claimed_range_m) == pytest.approx((claimed, 10e3), 1e-3)


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"repeat": 1}, id="repeated"),
        pytest.param({"repeat": 3}, id="repeated for the last time"),
        pytest.param({"type": 21, "virtual_aid": True}, id="virtual aid"),
        pytest.param({"type": 21}, id="real aid, sent from the shore"),
        pytest.param({"lat": 91, "lon": 181}, id="not available"),
        pytest.param({"lat": 0, "lon": 0}, id="no fix"),
        pytest.param({"second": 61}, id="typed in"),
        pytest.param({"second": 62}, id="dead reckoning"),
        pytest.param({"type": 9}, id="aircraft"),
        pytest.param({"type": 27}, id="long range"),
        pytest.param({"range_m": 50}, id="at the quay"),
    ],
)
def test_a_sender_that_need_not_be_at_its_position_is_not_accused(fields):
    (fix,) = after_calibrating(report(250, 100, **fields))
    assert fix.position_check == "unknown"
    assert fix.bearing_deg == pytest.approx(100, abs=0.3)


def test_a_fast_boat_near_by_with_an_old_fix_is_not_accused():
    (fix,) = after_calibrating(report(130, 100, range_m=300, speed=30))
    assert fix.position_check != "mismatch"


def test_a_line_cannot_tell_front_from_back():
    behind, liar = report(150, 150), report(150, -20, mmsi=257_000_002)
    fixes = after_calibrating(behind, liar, positions=LINE, facing=0, sector=(-60, 60))
    assert [fix.position_check for fix in fixes] == ["unknown", "mismatch"]
    assert fixes[0].bearing_deg is None


def test_ships_along_a_line_are_not_accused():
    sent = traffic(liars=0)
    outcome = locate(sent, hear(sent, LINE, random_gains(5), roughness=0.05), LINE, facing=0)
    assert outcome.locator.status().calibrated and outcome.accused == 0
    assert outcome.confident_errors == 0


def test_a_ship_gets_a_bearing_from_a_line_only_once_it_has_placed_itself_in_front():
    sent = list(traffic(5, liars=0, sector_deg=(-60, 60)))
    name = {"type": 24, "partno": 0, "shipname": "TERN"}
    for true_deg, mmsi in ((30, 257_000_001), (150, 257_000_002)):
        sent[-20:-20] = [report(0, true_deg, toa_s=4.7, mmsi=mmsi, **name)]
        sent[-10:-10] = [report(true_deg, true_deg, toa_s=4.8, mmsi=mmsi)]
        sent.append(report(0, true_deg, toa_s=5, mmsi=mmsi, **name))
    # The second ship sends for an aid that lies in front.
    sent.append(report(-40, 150, toa_s=5, type=21, mmsi=992_570_001))
    bursts = hear(sent, LINE)
    live = locate(sent, bursts, LINE, facing=0).fixes
    later = [fix for _, fix in relocate(bursts, *SITE, LINE, 0)]

    def located(fixes, mmsi):
        pairs = zip(bursts, fixes, strict=True)
        return [fix.bearing_deg is not None for burst, fix in pairs if burst.mmsi == mmsi]

    assert located(live, 257_000_001) == [False, True, True]
    assert located(later, 257_000_001) == [True, True, True]
    for fixes in (live, later):
        assert located(fixes, 257_000_002) + located(fixes, 992_570_001) == [False] * 4


@pytest.mark.parametrize(("other_deg", "is_located"), [(30, True), (150, False)])
def test_a_line_locates_failed_bursts_until_it_hears_a_ship_behind_it(other_deg, is_located):
    sent = [*traffic(5, liars=0, sector_deg=(-60, 60)), report(other_deg, other_deg), report(0, 20)]
    bursts = hear(sent, LINE)
    bursts[-1].payload = b""
    assert (locate(sent, bursts, LINE, facing=0).fixes[-1].bearing_deg is not None) == is_located


@pytest.mark.parametrize("kind", ["failed", "liar", "liar at the mirror image"])
def test_a_burst_from_behind_a_line_gets_both_candidates(kind):
    slanting = np.array(LINE) @ [[0.8, -0.6], [0.6, 0.8]]
    mirror_deg = 2 * np.degrees(np.arctan2(0.6, 0.8)) + 180 - 200
    claimed = mirror_deg if "mirror" in kind else 0
    sent = [*traffic(5, liars=0, sector_deg=(-20, 90)), report(claimed, 200)]
    bursts = hear(sent, slanting)
    if kind == "failed":
        bursts[-1].payload = b""
    fixes = locate(sent, bursts, slanting, facing=40).fixes
    fix = fixes[-1]
    assert (fix.bearing_deg, fix.mirror_bearing_deg) == pytest.approx((mirror_deg, 200), abs=0.3)
    for fix in [*fixes, *(fix for _, fix in relocate(bursts, *SITE, slanting, 40))]:
        assert (fix.bearing_deg is None) == (fix.mirror_bearing_deg is None)


def test_only_a_line_has_a_second_candidate():
    (fix,) = after_calibrating(report(100, 100))
    assert fix.bearing_deg is not None and fix.mirror_bearing_deg is None


BENDS = {
    "waves": lambda bearing: 12 * np.sin(np.radians(2 * bearing + 40)),
    "ripples": lambda bearing: np.sin(np.radians([3 * bearing, 5 * bearing + 90])) @ [8, 4],
    "crane": lambda bearing: 12 * np.exp(-((turn(bearing - 20) / 10) ** 2) / 2),
    "everywhere": lambda bearing: 12,
}


@pytest.mark.parametrize("bend", BENDS)
@pytest.mark.parametrize(
    ("positions", "sector", "roughness"),
    [(CIRCLE, (0, 360), 0), (CIRCLE, (0, 360), 0.15), (LINE, (-60, 60), 0)],
)
def test_a_site_that_bends_bearings_is_learnt_and_accuses_nobody(
    bend, positions, sector, roughness
):
    sent = traffic(sector_deg=sector)
    bursts = hear(sent, positions, random_gains(5), BENDS[bend], roughness)
    outcome = locate(sent, bursts, positions, facing=0)
    assert outcome.accused == 0 and outcome.caught > 0.7
    assert rms(outcome.errors[-400:]) < 1
    assert outcome.confident_errors <= 1


def test_a_ship_cannot_vouch_for_itself():
    sent = list(traffic())
    for n in range(300, len(sent), 50):
        sent[n] = report(108, 100, toa_s=sent[n].toa_s)
    fix = locate(sent, hear(sent)).fixes[n]
    assert fix.bearing_deg == pytest.approx(100, abs=0.3)


def test_one_transmitter_that_sends_for_a_fleet_is_caught_and_does_not_take_over():
    sent = list(traffic(liars=0))
    ghosts = range(200, len(sent), 3)
    for n in ghosts:
        sent[n] = report(200 + n % 90, 100, toa_s=sent[n].toa_s, mmsi=258_000_000 + n)
    outcome = locate(sent, hear(sent))
    assert len(outcome.notices) == 1
    assert np.mean([outcome.fixes[n].position_check == "mismatch" for n in ghosts]) > 0.95
    assert outcome.confident_errors == 0
