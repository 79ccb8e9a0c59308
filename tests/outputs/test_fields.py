# SPDX-License-Identifier: GPL-3.0-or-later
import json
import re

import pytest
from gnuradio import sparseais
from gnuradio.sparseais.outputs.fields import message_fields
from hypothesis import given
from hypothesis import strategies as st


def message(kind, length, *fields):
    """Each field is its first bit, its width, and a number or text."""
    bits = 0
    for first, width, value in [(0, 6, kind), (8, 30, 211_000_000), *fields]:
        if isinstance(value, str):
            value = int("".join(f"{ord(c) % 64:06b}" for c in value.ljust(width // 6, "@")), 2)
        bits |= value % (1 << width) << length - first - width
    return message_fields(bits.to_bytes(length // 8))


@pytest.mark.parametrize(
    ("kind", "length", "first", "part"),
    [(5, 424, 232, 0), (19, 312, 263, 0), (23, 160, 114, 0), (24, 168, 40, 1)],
)
def test_every_ship_type_keeps_its_code(kind, length, first, part):
    codes = [message(kind, length, (38, 2, part), (first, 8, n))["ship_type"] for n in range(256)]
    assert codes == list(range(256))
    assert {type(code) for code in codes} == {int}


def test_other_enumerations_keep_their_codes():
    for code in range(16):
        assert message(1, 168, (38, 4, code))["status"] == code
        assert message(27, 96, (40, 4, code))["status"] == code
        assert message(4, 168, (134, 4, code))["epfd"] == code
        assert message(23, 160, (110, 4, code))["station_type"] == code


@pytest.mark.parametrize(
    ("kind", "length", "first", "corner"),
    [(17, 80, 40, ""), (22, 168, 69, "ne_"), (22, 168, 104, "sw_"), (23, 160, 40, "ne_")],
)
def test_coarse_positions_are_in_degrees(kind, length, first, corner):
    fields = message(kind, length, (first, 18, -70 * 600), (first + 18, 17, -44 * 600))
    assert (fields[f"{corner}lon"], fields[f"{corner}lat"]) == (-70, -44)


def test_text_ends_at_its_padding():
    assert message(24, 160, (40, 120, "SEA BIRD@@@@XQ"))["shipname"] == "SEA BIRD"
    assert message(24, 160, (40, 120, "SEA BIRD    "))["shipname"] == "SEA BIRD"
    assert message(24, 160)["shipname"] is None
    whole = message(21, 296, (43, 120, "NORTH CARDINAL BUOY "), (272, 24, "NO 7"))
    assert whole["name"] == "NORTH CARDINAL BUOY NO 7"
    assert message(21, 296, (43, 120, "BUOY"), (272, 24, "JUNK"))["name"] == "BUOY"


@pytest.mark.parametrize(
    ("kind", "length", "name", "first", "width", "last", "value", "missing"),
    [
        (1, 168, "lon", 61, 28, -180 * 600_000, -180, 181 * 600_000),
        (1, 168, "lat", 89, 27, 90 * 600_000, 90, 91 * 600_000),
        (1, 168, "speed", 50, 10, 1022, 102.2, 1023),
        (1, 168, "course", 116, 12, 3599, 359.9, 3600),
        (1, 168, "heading", 128, 9, 359, 359, 511),
        (1, 168, "heading", 128, 9, 0, 0, 456),
        (1, 168, "turn", 42, 8, -126, -708.71, -128),
        (1, 168, "second", 137, 6, 61, 61, 60),
        (4, 168, "second", 72, 6, 59, 59, 61),
        (5, 424, "draught", 294, 8, 1, 0.1, 0),
        (5, 424, "to_bow", 240, 9, 1, 1, 0),
        (9, 168, "alt", 38, 12, 4094, 4094, 4095),
        (9, 168, "speed", 50, 10, 1022, 1022, 1023),
        (17, 80, "lat", 58, 17, 90 * 600, 90, 91 * 600),
        (27, 96, "speed", 79, 6, 62, 62, 63),
        (27, 96, "course", 85, 9, 359, 359, 511),
    ],
)
def test_not_available_is_none(kind, length, name, first, width, last, value, missing):
    assert message(kind, length, (first, width, last))[name] == value
    assert message(kind, length, (first, width, missing))[name] is None


def test_a_field_that_is_cut_off_is_none():
    fields = message(1, 104, (61, 28, 600_000), (89, 15, 1234))
    assert (fields["lon"], fields["lat"], fields["course"]) == (1, None, None)


def test_padding_is_no_part_of_a_field():
    payload = bytes([1 << 2]) + bytes(19) + b"\x20"
    assert message_fields(payload)["radio"] == 32
    assert message_fields(payload, spare_bits=5) == message_fields(payload) | {"radio": None}


def test_type_26_ends_in_its_radio_state():
    fields = message(26, 88, (40, 28, 0xABCDEF1), (68, 20, 54321))
    assert (fields["data"], fields["radio"]) == ("abcdef10", 54321)


@given(st.integers(0, 31), st.binary(max_size=132))
def test_any_payload_gives_plain_values(kind, rest):
    fields = message_fields(bytes([kind << 2]) + rest)
    assert fields["type"] == kind
    assert {type(value) for value in fields.values()} <= {int, float, bool, str, type(None)}


# What gpsd prints where the standard says "not available", or allows no such value.
GPSD_MISSING = {
    **{"lat": {91, 109.3320517}, "lon": {181, 205.1168867}, "heading": {511}, "course": {360}},
    **{"year": {0, 10196}, "month": {0}, "day": {0}, "hour": {24}, "minute": {60}, "second": {60}},
    **{"imo": {0}, "draught": {0}, "turn": {"n/a"}, "speed": {102.3}, "pressure": {1310, 1311}},
    **{"airtemp": {144.7, -102.4}, "dewpoint": {82.3, 50.1}, "watertemp": {92.3, 50.1}},
    **{"humidity": {101, 127}, "visibility": {25.5, 12.7}, "waterlevel": {41.1, 30.0}},
    **{"salinity": {51, 51.1}, "seastate": {13, 15}, "preciptype": {7, "N/A"}},
    **dict.fromkeys(["wspeed", "wgust"], (127,)),
    **dict.fromkeys(["wdir", "wgustdir", "cdir", "wavedir", "swelldir"], (360, 511)),
    **dict.fromkeys(["cspeed", "waveheight", "swellheight"], (25.5,)),
    **dict.fromkeys(["waveperiod", "swellperiod"], (63,)),
    **dict.fromkeys(["pressuretend", "leveltrend", "ice"], (3, "N/A")),
    "cdepth": {31},
    # gpsd gives zero for a field that the message is too short to hold.
    **dict.fromkeys(["mmsi", "type", "offset", "number", "timeout", "increment"], (0,)),
}
GPSD_WORDS = {"fastleft": -127, "fastright": 127, "steady": 0, "increasing": 1, "decreasing": 2}
GPSD_NAMES = {"shiptype": "ship_type", "stationtype": "station_type", "portname": "port_name"}

# gpsd reads on past the end of these messages.
CUT_OFF = {
    **dict.fromkeys([2442101, 2444012], ("lat", "lon")),
    **dict.fromkeys([655901842, 537411077], ("mmsi3",)),
}


def in_our_terms(theirs):
    """gpsd's decode, by pyais's names, with dates taken apart and inland sizes in metres."""
    ours = {key: value for key, value in theirs.items() if not key.endswith("_text")}
    if (theirs.get("dac"), theirs.get("fid")) == (200, 10) and "vin" in theirs:
        return ours | {k: ours[k] / n for k, n in (("length", 10), ("beam", 10), ("draught", 100))}
    ours = {GPSD_NAMES.get(key, key): value for key, value in ours.items()}
    for key in {"timestamp", "eta", "arrival"} & ours.keys():
        parts = [int(part) for part in re.findall(r"\d+", ours.pop(key))]
        names = ["year", "month", "day", "hour", "minute", "second"]
        ours |= zip(names if len(parts) == 6 else names[5 - len(parts) :], parts, strict=False)
    if "regional" in ours:
        ours["reserved_2" if "reserved" in ours else "reserved_1"] = ours.pop("regional")
    if "reserved" in ours:
        ours["reserved_1"] = ours.pop("reserved")
    for key in {"turn", "ne_lat", "ne_lon", "sw_lat", "sw_lon"} & ours.keys():
        ours[key] = float(ours[key]) if ours[key][-1].isdigit() else ours[key]
    if "data" in ours:
        # gpsd lets what follows the data fill its last byte.
        count, digits = ours["data"].split(":")
        spare = -int(count) % 8
        ours["data"] = f"{int(digits, 16) >> spare << spare:0{len(digits)}x}"
    if ours["type"] == 24:
        # gpsd also shows the model and serial number as four more letters.
        ours["vendorid"] = ours["vendorid"][:3]
    if ours["type"] in (25, 26):
        # gpsd does not read type 26's radio state.
        ours = {key: value for key, value in ours.items() if value != 0 or key == "repeat"}
    return {key: value for key, value in ours.items() if key not in ("class", "device", "scaled")}


def differences(ours, theirs):
    # Where pyais has no layout for an application, its data is there as it came.
    undecoded = "data" in ours or "target_data" in ours
    for key, value in theirs.items():
        mine = ours.get(key, "absent")
        if mine == "absent" and undecoded:
            continue
        if mine == "absent" and ours["type"] == 16:
            mine = None
        missing = ("", *GPSD_MISSING.get(key.rstrip("1234_"), ()))
        if key in ("mmsi", "type") or (mine is not None and key[-1] in "1234" and value == 0):
            missing = ()
        if key.startswith("to_") and mine is None:
            missing = (0,)
        if value in missing or key in CUT_OFF.get(ours["mmsi"], ()):
            value = None
        if (key, ours["mmsi"], value) == ("radio", 244740981, 1076):
            # Five bits short: on the air they are zeros.
            value <<= 5
        value = GPSD_WORDS.get(value, value) if isinstance(value, str) else value
        # gpsd prints type 17 to a tenth of a degree, and type 27 to four decimals.
        tolerance = {17: 0.05, 27: 5e-5}.get(ours["type"], 1.1e-6)
        if mine != (pytest.approx(value, abs=tolerance) if isinstance(value, float) else value):
            yield key, mine, value


def test_every_field_agrees_with_gpsd(recordings):
    heard = []
    for payload, *_ in sparseais.read_nmea((recordings / "gpsd/sample.aivdm").read_text(), []):
        fields = message_fields(payload)
        if fields.get("partno") == 1:
            # gpsd joins type 24's parts.
            parts = (each for each in heard if each["mmsi"] == fields["mmsi"])
            fields = next(parts, {}) | fields
        heard.append(fields)
    lines = (recordings / "gpsd/sample.aivdm.js.chk").read_text().splitlines()
    wrong = []
    for theirs in (in_our_terms(json.loads(line)) for line in lines):
        same = [f for f in heard if (f["type"], f["mmsi"]) == (theirs["type"], theirs["mmsi"])]
        if found := min((list(differences(ours, theirs)) for ours in same), key=len):
            wrong.append((theirs["type"], theirs["mmsi"], found))
    assert len(lines) > 90
    assert not wrong, "\n".join(map(str, wrong))
