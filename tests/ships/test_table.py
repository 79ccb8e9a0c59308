# SPDX-License-Identifier: GPL-3.0-or-later
from gnuradio.sparseais.cli.table import ship_lines
from gnuradio.sparseais.outputs.fields import message_fields
from gnuradio.sparseais.ships import Ships
from gnuradio.sparseais.ships.series import GONE_S
from hypothesis import given, settings
from hypothesis import strategies as st
from support.records import MEASURED, hear, record


def rows(ships, now, count=10, bearings=False):
    return [line.plain.split() for line in ship_lines(ships, now, count, bearings)[1:]]


def test_a_row_joins_name_and_position_and_keeps_brackets_as_text():
    ships = hear(
        record(0, 2320001, lat=-54.5, lon=-106.25, **MEASURED),
        record(70, 2320001, type=5, shipname="[/RED][BOLD]X", **MEASURED),
        record(80, 2320001, lat=None, lon=None, **MEASURED),
    )
    expected = "002320001 [/RED][BOLD]X 3 2 23.4 -2.0 -54.5000 -106.2500 5 s"
    assert rows(ships, 85) == [expected.split()]
    assert all(len(line) <= 80 for line in ship_lines(ships, 85, 10, False))


def test_a_row_shows_the_verdict_and_invents_no_level():
    mismatch = {"position_check": "mismatch", "bearing_deg": 12.34}
    ships = hear(record(0, 1, **mismatch))
    assert rows(ships, 0, bearings=True) == [["000000001", "1", "1", "12.3", "0", "s"]]
    ships.hear(record(0, 1, **mismatch))
    assert rows(ships, 0, bearings=True)[0][3:5] == ["ELSEWHERE", "12.3"]


def test_alerts_and_then_the_latest_ships_fill_the_screen():
    ships = hear(*(record(now, mmsi) for now, mmsi in enumerate([972_000_001, 3, 1, 2, 3])))
    assert [int(row[0]) for row in rows(ships, 5, count=3)] == [2, 3, 972_000_001]
    assert [int(row[0]) for row in rows(ships, GONE_S + 3.5)] == [3]


@settings(max_examples=200)
@given(st.integers(0, 63), st.binary(min_size=4, max_size=60), st.booleans())
def test_any_payload_gives_one_plain_row(kind, rest, beacon):
    ships = Ships((50, 0))
    heard = message_fields(bytes([kind << 2]) + rest) | MEASURED | {"toa_s": 0.0}
    ships.hear(heard | ({"mmsi": 970_000_001} if beacon else {}))
    _, row = ship_lines(ships, 0, 10, False)
    assert row.plain.isprintable() and len(row) <= 80
