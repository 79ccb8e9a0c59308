# SPDX-License-Identifier: GPL-3.0-or-later
import pytest
from gnuradio.sparseais.feeds import filters
from gnuradio.sparseais.feeds.options import parse_options
from gnuradio.sparseais.station import Station


def passed(options, *changes):
    """Which of these reports pass, each a change to one at the station."""
    passes = filters.Filter(parse_options(options, "udp"), Station(54, 179.9)).passes
    usual = {"type": 1, "mmsi": 1, "lat": 54, "lon": 179.9, "toa_s": 0}
    return [k for k, change in enumerate(changes) if passes(usual | change)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("types=1-3,18", [0, 2]),
        ("not_types=5", [0, 2]),
        ("mmsi=1,200-300", [0, 1]),
        ("not_mmsi=1", [1, 2]),
        ("aided=false", [1, 2]),
        ("own_ship=false", [0, 1]),
    ],
)
def test_kinds_and_senders(options, expected):
    reports = {"aided": True}, {"type": 5, "mmsi": 250}, {"type": 18, "mmsi": 9, "own_ship": True}
    assert passed(options, *reports) == expected


def test_range_crosses_the_date_line_and_follows_a_ship():
    near, far, name = {"lon": -179.9}, {"lon": -179.7}, {"type": 5}
    assert passed("range=14km", name, near, name, far, name, near) == [0, 1, 2, 5]
    assert passed("range=7nm", near) == []
    assert passed("range=1km&centre=54,-179.7", near, far) == [1]
    assert passed("range=14km&types=5", far, name) == []


def test_every_thins_each_ship_s_reports_of_one_kind():
    times = [{"toa_s": 0}, {"toa_s": 29, "type": 3}, {"toa_s": 30}, {"toa_s": 59}, {"toa_s": 60}]
    assert passed("every=30s", *times) == [0, 2, 4]
    others = {"mmsi": 2}, {"type": 5}, {"type": 24, "partno": 0}, {"type": 24, "partno": 1}
    assert passed("every=30s", {}, *others) == [0, 1, 2, 3, 4]
    assert passed("every=30s", {"unix_time": 1e9}, {"unix_time": 1e9 - 99}) == [0, 1]


def test_distress_and_safety_are_never_thinned():
    beacon = {"mmsi": 970_000_001, "lat": None, "lon": None}
    assert passed("every=1h&plausible", beacon, beacon, {"type": 14}, {"type": 14}) == [0, 1, 2, 3]


def test_impossible_positions():
    assert passed("plausible", {"lat": None}, {"lat": 0, "lon": 0}, {"type": 5}, {}) == [2, 3]
    jump = {"lat": 55, "toa_s": 10}
    assert passed("plausible", {}, jump, {"toa_s": 20}) == [0, 2]
    assert passed("plausible", jump, {"toa_s": 20}, {"toa_s": 30}) == [0, 2]
    assert passed("plausible", {}, {"lat": 55, "toa_s": 7200}) == [0, 1]
    assert passed("plausible", {"type": 9}, {"type": 9, "lat": 54.02, "toa_s": 10}) == [0, 1]


def test_a_ship_that_is_long_gone_is_forgotten():
    table = filters._Recent(60)
    for second in range(1000):
        table.set(second, True, second)
    assert len(table) == 61


def test_its_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(filters, "MOST_REMEMBERED", 2)
    assert passed("every=1h", {}, {}, {"mmsi": 2}, {"mmsi": 3}, {}) == [0, 2, 3, 4]
