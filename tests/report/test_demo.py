# SPDX-License-Identifier: GPL-3.0-or-later
import re


def test_the_demo_tells_the_whole_story(cli, tmp_path):
    story = cli("demo", tmp_path).stdout
    assert float(re.search(r"\(([\d.]+)%\), 0 false", story)[1]) > 97
    assert "both of these came out of one slot" in story
    assert float(re.search(r"([\d.]+)° RMS", story)[1]) < 2
    assert "Liars caught: 1 of 1. Honest ships accused: 0." in story
    assert "Liars located: 1 of 1. Honest ships accused: 0." in story
    assert int(re.search(r"(\d+) m from its true place", story)[1]) < 500
    assert int(re.search(r"could decode (\d+) of them", story)[1]) > 50
    assert (tmp_path / "network.html").as_uri() in story
    assert (tmp_path / "harbour.html").as_uri() in story
    assert cli("decode", tmp_path / "harbour.sqlite").stdout == (
        (tmp_path / "harbour.nmea").read_text()
    )
    assert "exists" in cli("demo", tmp_path, fails=True).stderr
