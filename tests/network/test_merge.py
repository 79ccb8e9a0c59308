# SPDX-License-Identifier: GPL-3.0-or-later
import pytest
from gnuradio.sparseais import Burst, sparse
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.network import Hearing, Hub, Site
from gnuradio.sparseais.network.members import MAX_STATIONS
from support.coast import START, Coast, Station, fleet, play, report, ring

PLACE, BEACON = (54.0, 8.0), 970_010_001


def heard(name, time_s, payload, channel="A", delay_s=0.0, timed=True, **measured):
    """Each station has its own origin of time, and a host that is a second or two out."""
    offset = ord(name[0]) % 3
    toa_s = time_s + 100 * offset if timed else None
    hearing = Hearing(
        Site(name), channel, payload, toa_s, 4e-7, START + time_s + offset, **measured
    )
    return START + time_s + delay_s, hearing


def acquainted(names, reports=3):
    return [heard(name, k, report(7 + k, PLACE)) for k in range(reports) for name in names]


def merged(hearings, hub=None):
    in_order = sorted(hearings, key=lambda each: each[0])
    return [message for _, message in play(hub or Hub(), in_order)]


def test_each_transmission_comes_out_once_within_two_seconds_with_who_heard_it():
    stations = [Station(place, delay_s=0.2 * k) for k, place in enumerate(ring(4))]
    coast = Coast(stations, fleet(20), seconds=20)
    out = list(play(Hub(), coast.hearings()))
    assert sorted(message.payload for _, message in out) == sorted(coast.truth)
    assert all(message.stations == ["s0", "s1", "s2", "s3"] for _, message in out)
    assert max(out_s - START - coast.truth[each.payload][1] for out_s, each in out) < 2


def test_a_beacons_repeats_are_all_kept_even_if_each_station_hears_others():
    call = report(BEACON, PLACE)
    hearers = ["ab", "a", "b", "a", "b", "ab", "b", "a"]
    calls = [
        heard(name, 10 + 2 * k, call, "AB"[k % 2])
        for k, names in enumerate(hearers)
        for name in names
    ]
    out = [each for each in merged(acquainted("ab") + calls) if each.payload == call]
    assert ["".join(each.stations) for each in out] == hearers


def test_a_burst_that_is_delivered_twice_counts_once():
    once = acquainted("ab")
    assert [len(each.hearings) for each in merged(once + acquainted("ab"))] == [2, 2, 2]


def test_a_feed_without_timing_or_channel_joins_in():
    payload = report(1, PLACE)
    feed = heard("feed", 5.4, payload, channel=None, timed=False)
    (message,) = merged([heard("a", 5, payload), feed])
    assert (message.stations, message.clearest.site.name) == (["a", "feed"], "a")


@pytest.mark.parametrize("delay_s", [20, 600])
def test_a_late_station_repeats_nothing_loses_nothing_and_is_named(delay_s):
    shared = [(10 + k, report(100 + k, PLACE)) for k in range(30)]
    own = report(99, PLACE)
    late = [heard("b", *each, delay_s=delay_s) for each in [*shared, (40, own)]]
    hub = Hub()
    out = merged([*acquainted("ab"), *(heard("a", *each) for each in shared), *late], hub)
    assert [each.payload for each in out[3:]] == [*(payload for _, payload in shared), own]
    assert hub.stations()[1]["trouble"].startswith("b is late")


def test_a_moored_ships_same_report_a_minute_later_is_another_transmission():
    reports = [report(mmsi, PLACE) for mmsi in (1, 2, 3)]
    first = [heard("a", 10 + k, payload) for k, payload in enumerate(reports)]
    again = [heard("b", 70 + k, payload) for k, payload in enumerate(reports)]
    assert len(merged(acquainted("ab") + first + again)) == 3 + 6


def test_the_time_is_that_of_most_hosts():
    stations = [Station(0, host_ahead_s=ahead_s) for ahead_s in (-300, 0.5, 0.6)]
    coast = Coast(stations, fleet(20), seconds=30)
    _, out = coast.run()
    assert len(out) == len(coast.truth)
    assert out[-1].time_s - START - coast.truth[out[-1].payload][1] == pytest.approx(0.5, abs=0.2)


def test_a_carrier_does_not_depend_on_which_tuner_heard_it():
    def by(names, k):
        payload = report(50 + k, PLACE)
        return [heard(n, k, payload, freq_offset_hz=300 + 4000 * (n == "b")) for n in names]

    out = merged([each for k, names in enumerate(["ab"] * 8 + ["a", "b"]) for each in by(names, k)])
    assert out[0].freq_offset_hz is None
    assert out[-1].freq_offset_hz == pytest.approx(out[-2].freq_offset_hz, abs=1)


class Guesser:
    def __init__(self, payload):
        self.code, self.groups = sparse.encode(Burst.from_message(payload)), []

    def learn(self, transmission):
        pass

    def combine(self, transmission):
        self.groups.append(transmission.stations)
        return self.code


def test_failed_bursts_join_their_message_or_reach_the_combiner_together():
    decoded, guessed = report(1, PLACE), report(2, PLACE)
    hearings = [
        *acquainted("abc"),
        *(heard("a", 10, b""), heard("b", 10, decoded, delay_s=0.6)),
        *(heard("a", 12, b""), heard("c", 12.001, b"", delay_s=0.5)),
        # Another slot, of which the combiner makes the same message.
        heard("b", 12.027, b""),
        # A feed's copy of it.
        heard("feed", 12, guessed, delay_s=5, timed=False),
    ]
    guesser = Guesser(guessed)
    out = merged(hearings, Hub(combiner=guesser))[3:]
    assert guesser.groups == [["a", "c"], ["b"]]
    assert [(each.payload, each.stations) for each in out] == [
        (decoded, ["a", "b"]),
        (guessed, ["a", "c"]),
    ]


def test_one_station_too_many_is_refused():
    hub = Hub()
    for number in range(MAX_STATIONS):
        hub.add(Hearing(Site(str(number)), "A", b""), 0)
    with pytest.raises(InputError, match="1,000 stations"):
        hub.add(Hearing(Site("more"), "A", b""), 0)
