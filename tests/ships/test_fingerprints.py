# SPDX-License-Identifier: GPL-3.0-or-later
import pytest
from support.fleets import SLOT_S, Air
from support.records import MEASURED, hear, record


def test_the_receivers_measurements_give_away_a_clone_and_a_forged_fleet():
    air = Air(ships=20, clones=1)
    assert air.flagged() == air.forged()
    assert "they differ in modulation index by" in air.evidence["clone"]
    assert "4 MMSIs (244000020, " in air.evidence["shared_transmitter"]


def reports(carrier_of, mmsis=range(1, 9), **fields):
    """`carrier_of` takes the MMSI and the round."""
    return [
        record((300 * turn + 10 * k) * SLOT_S + 1, mmsi, **fields)
        | MEASURED
        | {"freq_offset_hz": carrier_of(mmsi, turn), "channel": "AB"[turn % 2]}
        for turn in range(30)
        for k, mmsi in enumerate(mmsis)
    ]


@pytest.mark.parametrize(
    "carrier_of",
    [
        pytest.param(lambda mmsi, turn: 0, id="identical radios"),
        pytest.param(lambda mmsi, turn: 90 * mmsi + 300 * (turn > 15), id="retuned receiver"),
        pytest.param(
            lambda mmsi, turn: 90 * mmsi + 300 * (turn > 15) * (mmsi == 1), id="new radio"
        ),
        pytest.param(lambda mmsi, turn: 90 * mmsi + 100 * (turn % 2), id="channels that differ"),
    ],
)
def test_honest_radios_raise_nothing(carrier_of):
    assert not hear(*reports(carrier_of)).alerts


@pytest.mark.parametrize(
    ("fields", "flagged"),
    [({}, 6), ({"repeat": 1}, 0), ({"type": 21, "virtual_aid": True}, 0), ({"type": 4}, 0)],
)
def test_a_repeater_and_a_base_station_may_speak_for_many(fields, flagged):
    heard = reports(lambda mmsi, turn: 90 * max(mmsi, 6), range(1, 20))
    heard = [each | fields if each["mmsi"] <= 6 else each for each in heard]
    assert len(hear(*heard).alerts) == flagged
