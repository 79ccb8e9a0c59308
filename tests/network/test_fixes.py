# SPDX-License-Identifier: GPL-3.0-or-later
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from gnuradio.sparseais.network import Hearing, Hub, Site
from hypothesis import given, settings
from hypothesis import strategies as st
from support.coast import Coast, Ship, Station, degrees, fleet, metres, play, ring

pytestmark = pytest.mark.filterwarnings("error")
LIAR = 24
SHIPS = [*fleet(LIAR), Ship(2 + 3j, 3, lie=4)]
FIRST = ring(4)[0]


def stations(count=4, **first):
    return [Station(place, **(first if k == 0 else {})) for k, place in enumerate(ring(count))]


def verdicts(coast, messages, ship=None, after_s=40):
    return Counter(each.position_check for each in coast.later(messages, after_s, ship))


def only_the_liar_is_accused(coast, messages):
    accused = {coast.truth[m.payload][0] for m in messages if m.position_check == "mismatch"}
    return accused == {LIAR} and set(verdicts(coast, messages, LIAR)) == {"mismatch"}


def by_name(described):
    return {station["name"]: station for station in described}


@pytest.mark.parametrize("origin", [(54, 8), (-70, 179.99)])
def test_ships_are_located_with_an_honest_error(origin):
    coast = Coast(stations(), SHIPS, origin=origin)
    hub, out = coast.run()
    errors, sigmas = coast.errors_m(out), [each.fix.sigma_m for each in coast.later(out)]
    assert np.median(errors) < 60
    assert np.median(coast.errors_m(out, ship=LIAR)) < 120
    assert 0.5 < np.sqrt(np.mean((errors / sigmas) ** 2)) < 1.1
    assert only_the_liar_is_accused(coast, out)
    assert verdicts(coast, out)["unknown"] == 0
    assert {station["state"] for station in hub.stations()} == {"ok"}


def test_a_ships_claim_does_not_move_its_own_fix():
    def fixes(lie):
        # It is too small to be caught, and this ship sends a third of all reports.
        coast = Coast(stations(), [*fleet(10), Ship(1j, lie=lie, period_s=2)])
        return [each.fix for each in coast.later(coast.run()[1], ship=10)]

    assert np.median([*map(metres, fixes(0), fixes(0.15))]) < 10


def test_a_false_speed_does_not_carry_the_fix_along():
    ships = [*fleet(LIAR), Ship(3j, false_velocity=8), Ship(-3, 8, false_velocity=-8)]
    coast = Coast(stations(), ships, seconds=200)
    _, out = coast.run()
    for ship in (LIAR, LIAR + 1):
        assert coast.errors_m(out, 120, ship).max() < 250
        assert set(verdicts(coast, out, ship, 120)) == {"mismatch"}


def test_a_fast_ship_is_followed_round_a_turn():
    coast = Coast(stations(), [*fleet(LIAR), Ship(1, 15, turn=0.03, period_s=2)])
    _, out = coast.run()
    assert coast.errors_m(out, ship=LIAR).max() < 200


def test_of_two_transmitters_with_one_mmsi_only_the_false_one_is_accused():
    coast = Coast(stations(), [*fleet(LIAR), Ship(6j, mmsi=5, lie=1 - 6j), Ship(1, mmsi=5)])
    assert only_the_liar_is_accused(coast, coast.run()[1])


def test_a_swarm_of_false_ships_does_not_take_the_clocks_over():
    swarm = [Ship(3, lie=ship.place + 5j) for ship in fleet(40, seed=5, radius=2)]
    coast = Coast(stations(), [*fleet(LIAR), *swarm])

    def is_sent(hearing):
        ship, time_s, _ = coast.truth[hearing.payload]
        return ship < LIAR or time_s > 40

    out = [m for _, m in play(Hub(), [each for each in coast.hearings() if is_sent(each[1])], 2)]
    for message in coast.later(out, 50):
        honest = coast.truth[message.payload][0] < LIAR
        assert message.position_check == ("consistent" if honest else "mismatch")


@pytest.mark.parametrize("places", [ring(2), [-15 - 14j, -14j, 15 - 14j]], ids=["two", "in line"])
def test_a_line_or_a_mirror_gives_no_fix_but_refutes(places):
    coast = Coast([Station(place) for place in places], SHIPS)
    _, out = coast.run()
    assert not any(each.fix or each.position_check == "consistent" for each in out)
    assert only_the_liar_is_accused(coast, out)


@pytest.mark.parametrize("radius", [0, 0.5])
def test_stations_close_together_say_nothing_of_distant_ships(radius):
    _, out = Coast([Station(place + 20) for place in ring(4, radius)], SHIPS).run()
    assert {(each.fix, each.position_check) for each in out} == {(None, "unknown")}


def test_a_bearing_turns_two_stations_line_into_a_fix():
    coast = Coast(stations(2, array_turned_deg=0), SHIPS)
    _, out = coast.run()
    assert np.median(coast.errors_m(out)) < 80
    assert only_the_liar_is_accused(coast, out)


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ({"stated": FIRST + 5j}, "misplaced"),
        ({"stated": FIRST - 0.8j}, "misplaced"),
        ({"stated": FIRST + 500}, "misplaced"),
        ({"delay_s": 30}, "late"),
        ({"gone_s": 10}, "gone"),
        ({"hidden_noise_m": 700}, "noisy"),
        ({"hidden_noise_m": 3e9}, "unsynchronised"),
        ({"array_turned_deg": 20}, "misaligned"),
        ({"gap": (60, 1e-5)}, "ok"),
        ({"gap": (60, 0.05), "delay_s": 0}, "ok"),
        ({"gap": (60, 100)}, "ok"),
        ({"restart_s": 60}, "ok"),
        ({"ppm": 60, "ppm_per_s": -0.02}, "ok"),
        ({"host_ahead_s": 3600}, "ok"),
    ],
    ids=str,
)
def test_a_troubled_station_spoils_nothing_and_is_named(fault, state):
    coast = Coast(stations(**fault), SHIPS, seconds=140)
    hub, out = coast.run()
    assert len(out) == len(coast.truth)
    assert only_the_liar_is_accused(coast, out)
    assert np.median(coast.errors_m(out)) < 100
    first, *others = (by_name(hub.stations())[f"s{k}"] for k in range(4))
    assert (first["state"], bool(first["trouble"])) == (state, state != "ok")
    assert [station["state"] for station in others] == ["ok"] * 3
    if state == "ok":
        assert first["links"] == 3


def test_a_repeated_message_is_not_taken_for_its_ship():
    coast = Coast(stations(), SHIPS)
    hearings = coast.hearings()
    for _, hearing in hearings:
        if coast.truth[hearing.payload][0] == LIAR:
            hearing.payload = bytes([hearing.payload[0] | 1]) + hearing.payload[1:]
    repeats = [each for _, each in play(Hub(), hearings, 2) if each.payload[0] & 1]
    assert {(each.fix, each.position_check) for each in repeats} == {(None, "unknown")}


@pytest.mark.parametrize(
    ("velocity", "state", "most_m"), [(0, "surveyed", 100), (-6, "moving", 300)]
)
def test_a_station_without_a_place_is_found(velocity, state, most_m):
    ships = [*fleet(60, radius=25), Ship(3, lie=5j), Ship(-9j, lie=-4)]
    coast = Coast(stations(stated=None, velocity=velocity, ppm=41), ships, seconds=200)
    found = by_name(coast.run()[0].survey())["s0"]
    error_m = metres(degrees(FIRST + velocity * 0.2), (found["latitude"], found["longitude"]))
    assert found["state"] == state
    assert error_m < min(most_m, 2.5 * found["sigma_m"])
    assert found["clock_ppm"] == pytest.approx(41, abs=0.3)


def test_a_station_that_cannot_be_found_has_no_place():
    coast = Coast([Station(place, stated=None) for place in ring(3)], SHIPS, seconds=40)
    for station in coast.run()[0].survey():
        assert (station["state"], station["latitude"], station["sigma_m"]) == (
            "unplaced",
            None,
            None,
        )


@settings(max_examples=12)
@given(
    place=st.tuples(st.floats(-90, 90), st.floats(-180, 180)),
    times=st.lists(st.floats(-1e8, 1e8), min_size=1, max_size=9),
    sigma_s=st.floats(1e-30, 1),
    unix_time=st.floats(-1e10, 1e10),
    payload=st.binary(min_size=1, max_size=30),
)
def test_nothing_that_a_station_says_stops_the_hub(place, times, sigma_s, unix_time, payload):
    coast, site = Coast(stations(3), fleet(12), seconds=40), Site("wild", place)
    hearings = []
    for k, (now, hearing) in enumerate(coast.hearings()):
        wild = Hearing(
            site, "A", payload, times[k % len(times)], sigma_s, unix_time, bearing=(k, 0.0, None)
        )
        echo = replace(wild, channel=hearing.channel, payload=hearing.payload)
        hearings += [(now, hearing), (now, wild), *[(now, echo)] * (k % 3 == 0)]
    hub = Hub()
    out = [each for _, each in play(hub, hearings, 2)]
    assert {each.payload for each in out} == {payload, *coast.truth}
    assert len(hub.survey()) == 4
