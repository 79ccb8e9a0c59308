# SPDX-License-Identifier: GPL-3.0-or-later
import pyais
from gnuradio import sparseais
from gnuradio.sparseais.cli.ship_table import FORGET_S, Harbour, ship_lines
from hypothesis import given, settings
from hypothesis import strategies as st


def burst(mmsi, extra=None, **fields):
    sentences = pyais.encode_dict({"mmsi": mmsi, **fields}, sentence_type="VDM")
    ((payload, _),) = sparseais.read_nmea("\n".join(sentences))
    return {
        "mmsi": mmsi,
        "payload": payload,
        "snr_db": 23.4,
        "freq_offset_hz": -324,
        **(extra or {}),
    }


def rows(harbour, now, count=10, bearings=False):
    return [line.plain.split() for line in ship_lines(harbour, now, count, bearings)[1:]]


def test_a_row_joins_name_and_position_and_keeps_brackets_as_text():
    harbour = Harbour()
    harbour.hear(burst(2320001, type=1, lat=-54.5, lon=-106.25), 0)
    harbour.hear(burst(2320001, type=5, shipname="[/RED][BOLD]X"), 70)
    harbour.hear(burst(2320001, type=1, lat=91, lon=181), 80)
    expected = "002320001 [/RED][BOLD]X 3 2 23.4 -2.0 -54.5000 -106.2500 5 s"
    assert rows(harbour, 85) == [expected.split()]
    assert all(len(line) <= 80 for line in ship_lines(harbour, 85, 10, False))


def test_a_mismatch_stands_until_a_check_says_otherwise():
    harbour = Harbour()
    harbour.hear(burst(1, {"position_check": "mismatch"}, type=1), 0)
    harbour.hear(burst(1, {"position_check": "unknown", "bearing_deg": 12.34}, type=5), 0)
    assert rows(harbour, 0, bearings=True)[0][-4:-2] == ["12.3", "MISMATCH"]
    harbour.hear(burst(1, {"position_check": "consistent"}, type=1), 0)
    assert "MISMATCH" not in rows(harbour, 0, bearings=True)[0]


def test_the_latest_ships_fill_the_screen_and_old_ones_are_forgotten():
    harbour = Harbour()
    for now, mmsi in enumerate([3, 1, 2, 3]):
        harbour.hear(burst(mmsi, type=1), now)
    assert [int(row[0]) for row in rows(harbour, 5, count=2)] == [2, 3]
    assert [int(row[0]) for row in rows(harbour, FORGET_S + 2.5)] == [3]


@settings(max_examples=200)
@given(st.integers(0, 63), st.binary(min_size=4, max_size=60))
def test_any_payload_gives_one_plain_row(kind, rest):
    harbour = Harbour()
    payload = bytes([kind << 2]) + rest
    harbour.hear({"mmsi": 1, "payload": payload, "snr_db": float("nan"), "freq_offset_hz": 0}, 0)
    _, row = ship_lines(harbour, 0, 10, False)
    assert row.plain.isprintable() and len(row) <= 80
