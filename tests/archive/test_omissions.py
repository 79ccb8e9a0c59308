# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands say what they leave out."""

import pytest
from gnuradio.sparseais.archive.writer import ArchiveWriter
from gnuradio.sparseais.errors import InputError
from support.codes import bursts, changed, write_archive


@pytest.fixture
def one_dated_of_four(tmp_path):
    first, *others = bursts()[:4]
    return write_archive(tmp_path / "a", [changed(first, unix_ns=1_700_000_000 * 10**9), *others])


@pytest.mark.parametrize("verb", ["decode", "info", "export"])
def test_waiting_and_undated_bursts_are_named(cli, tmp_path, one_dated_of_four, verb):
    waiting = write_archive(tmp_path / "a-waiting-0123456789ab", bursts()[:1])
    words = [verb] if verb == "decode" else ["archive", verb]
    output = [tmp_path / "a.csv"] if verb == "export" else []
    said = cli(*words, one_dated_of_four, *output, "--since", "2020-01-01").stderr
    assert f"more bursts wait in {waiting}" in said
    assert "--since left out 3 bursts without a date" in said


def test_info_s_time_span_admits_undated_bursts(cli, one_dated_of_four):
    done = cli("archive", "info", one_dated_of_four, "--since", "0.0")
    assert "2023-11-14T22:13:20.000000Z, and 3 bursts without a date" in done.stdout
    assert not done.stderr


def test_info_on_a_cut_file_says_what_is_left(cli, tmp_path):
    path = write_archive(tmp_path / "a", bursts()[:10] * 30)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    said = cli("archive", "info", path, fails=True).stderr
    assert "records are intact; the file is cut short" in said


@pytest.mark.parametrize("name", ["a.csv", "a.NMEA", "a.sqlite.gz", "a.geojson", "a.sigmf-meta"])
def test_no_archive_is_made_under_another_format_s_name(tmp_path, name):
    with pytest.raises(InputError, match="an archive is SQLite"):
        ArchiveWriter(tmp_path / name)
    assert not list(tmp_path.iterdir())
    ArchiveWriter(write_archive(tmp_path / "a", bursts()[:1]).rename(tmp_path / name)).close()
