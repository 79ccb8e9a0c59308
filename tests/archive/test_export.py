# SPDX-License-Identifier: GPL-3.0-or-later
"""Messages as CSV, and tracks as GeoJSON."""

import csv
import json

import pytest
from gnuradio import sparseais
from gnuradio.sparseais.archive import Archive, Selection
from gnuradio.sparseais.archive.export import export
from gnuradio.sparseais.archive.messages import messages
from gnuradio.sparseais.errors import InputError
from gnuradio.sparseais.outputs.csv_rows import CSV_HEADER
from support.codes import bursts, changed, unread, write_archive
from support.sentences import NOON, encoded, report, sealed, tagged

SHIP, MOORED = 244_000_001, 257_000_002
NAME = '=1+1,"X"'


def message(seconds, **fields):
    ((payload, channel),) = sparseais.read_nmea(encoded(**fields))
    return changed(sparseais.Burst.from_message(payload, channel), unix_time=NOON + seconds)


@pytest.fixture
def archive(tmp_path):
    heard = [
        message(60 * k, type=1, mmsi=SHIP, lat=-54.5, lon=7 + k / 200, speed=10, course=90)
        for k in range(4)
    ]
    heard += [
        message(300, type=24, mmsi=SHIP, partno=0, shipname=NAME),
        message(310, type=18, mmsi=MOORED, lat=-54.6, lon=7),
        unread(bursts()[0]),
    ]
    with Archive(write_archive(tmp_path / "a", heard)) as archive:
        yield archive


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_a_row_for_each_message_and_names_stay_text(archive, tmp_path):
    assert export(archive, tmp_path / "out.CSV") == 6
    rows = rows_of(tmp_path / "out.CSV")
    assert [row["record"] for row in rows] == list("123456")
    assert (rows[1]["time"], rows[1]["lat"]) == ("2024-02-29T12:01:00.000Z", "-54.5")
    assert rows[4]["shipname"] == "'" + NAME
    assert {row["snr_db"] + row["level_dbfs"] for row in rows} == {""}


def test_geojson_has_a_track_for_each_ship(archive, tmp_path):
    assert export(archive, tmp_path / "out.geojson") == 2
    under_way, moored = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert (under_way["properties"]["mmsi"], under_way["properties"]["name"]) == (SHIP, NAME)
    assert under_way["geometry"]["coordinates"] == [[[7 + k / 200, -54.5] for k in range(4)]]
    assert moored["geometry"] == {"type": "Point", "coordinates": [7, -54.6]}


@pytest.mark.parametrize("name", ["out.csv", "out.geojson"])
def test_only_an_export_is_replaced(archive, tmp_path, name):
    out = tmp_path / name
    for foreign in (CSV_HEADER, b'{"type":"FeatureCollection","features":[]}'):
        out.write_bytes(foreign)
        with pytest.raises(InputError, match="not an export"):
            export(archive, out, overwrite=True)
        assert out.read_bytes() == foreign
    out.unlink()
    export(archive, out)
    whole = out.read_bytes()
    with pytest.raises(InputError, match="--force"):
        export(archive, out)
    with pytest.raises(InputError, match="matches"):
        export(archive, out, Selection([1]), overwrite=True)
    assert out.read_bytes() == whole
    assert export(archive, out, Selection([MOORED]), overwrite=True) == 1


@pytest.mark.parametrize("mode", ["faithful", "dictionary"])
def test_the_messages_are_those_of_a_replay(cli, tmp_path, mode):
    heard = [changed(b, unix_time=NOON + b.toa_s, station="P", slot=7) for b in bursts()[:9]]
    heard += [changed(bursts()[9], aided=mode == "faithful"), message(9, type=1, mmsi=SHIP)]
    path = write_archive(tmp_path / "a", heard, mode)
    replayed = [*map(json.loads, cli("decode", path, "--json").stdout.splitlines())]
    with Archive(path) as archive:
        found = [message for _, message in messages(archive)]
    for line in replayed:
        line.pop("alerts", None)
    assert found == replayed and len(found) == len(heard)


def test_a_log_replays_as_it_was_read(cli, tmp_path):
    own_ship = sealed(report().split("*")[0].replace("VDM,1,1,,A", "VDO,1,1,,"))
    lines = [tagged(f"s:Pier,c:{NOON}", report()), own_ship, encoded(type=14, mmsi=SHIP, text="A")]
    (tmp_path / "log.nmea").write_text("\n".join(lines))
    heard = cli("decode", tmp_path / "log.nmea", "--json", "--archive", tmp_path / "a").stdout
    assert cli("decode", tmp_path / "a", "--json").stdout == heard
    assert heard.count("\n") == 3 and "AIVDO,1,1,,," in heard
