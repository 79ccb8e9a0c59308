# SPDX-License-Identifier: GPL-3.0-or-later
"""The page, in a real browser."""

import os
import shutil

import pyais
import pytest
from gnuradio import sparseais
from gnuradio.sparseais.archive import ArchiveWriter, Selection
from gnuradio.sparseais.report import write_report
from gnuradio.sparseais.report.survey import Sample
from gnuradio.sparseais.simulation import circle
from gnuradio.sparseais.sparse import encode
from hypothesis import given
from hypothesis import strategies as st
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select


@pytest.fixture(scope="module")
def browser():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not binary or not driver:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost", "--window-size=1400,1400"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


@pytest.fixture
def show(browser):
    def open_page(path):
        browser.get(path.as_uri())
        return browser

    yield open_page
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def harbour(cli, tmp_path_factory):
    """An array's scene with one liar, and its archive."""
    stem = tmp_path_factory.mktemp("report") / "harbour"
    sim = sparseais.simulate(15, antennas=circle(5, 0.7), liars=1 / 30, ebn0_span_db=15)
    archive, station = stem.with_suffix(".sqlite"), stem.with_suffix(".station.toml")
    cli("decode", sim.save(stem, "cs16"), "--station", station, "--archive", archive)
    cli("report", archive)
    return sim, archive


def archive_of(path, *messages, station=None):
    sentences = [line for fields in messages for line in pyais.encode_dict(fields)]
    sim = sparseais.simulate(messages=sentences, load=0.3) if messages else None
    writer = ArchiveWriter(path, station)
    writer.append([encode(b) for b in sparseais.receive(sim.samples, 96e3)] if sim else [])
    writer.close()
    return path


def text(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector).text


def traces(page, chart):
    return page.execute_script(f"return document.getElementById('{chart}').data")


def test_shows_every_ship_and_marks_the_liar(harbour, show):
    sim, archive = harbour
    page = show(archive.with_suffix(".html"))
    (liar,) = {burst.mmsi for burst in sim.sent if burst.liar}
    assert (text(page, "#ship-count"), text(page, "#message-count")) == ("30", str(len(sim.sent)))
    (row,) = page.find_elements(By.CSS_SELECTOR, "tr.suspect")
    assert row.text.startswith(str(liar))

    _, honest, _, crosses = traces(page, "bearings")
    assert set(crosses["customdata"]) == {liar}
    pairs = zip(honest["x"], honest["y"], honest["customdata"], strict=True)
    assert max(abs((x - y + 180) % 360 - 180) for x, y, mmsi in pairs if mmsi != liar) < 3
    assert len(page.find_elements(By.CSS_SELECTOR, "#bearings .point")) > 100

    furthest = max((burst for burst in sim.sent if not burst.liar), key=lambda b: b.range_m)
    (bars,) = traces(page, "reach")
    assert max(bars["r"]) == pytest.approx(furthest.range_m / 1e3, abs=0.4)
    assert bars["theta"][bars["r"].index(max(bars["r"]))] == pytest.approx(
        furthest.bearing_deg, abs=6
    )
    level = traces(page, "level")[0]
    assert max(level["y"]) == pytest.approx(max(burst.ebn0_db for burst in sim.sent), abs=2)


def test_choosing_a_ship_shows_its_waveform(harbour, show):
    page = show(harbour[1].with_suffix(".html"))
    before = traces(page, "waveform")[0]["y"]
    row = page.find_elements(By.CSS_SELECTOR, "tbody tr")[5]
    row.click()
    mmsi = row.text.split()[0]
    assert mmsi in Select(page.find_element(By.ID, "burst")).first_selected_option.text
    assert set(traces(page, "level")[1]["customdata"]) == {int(mmsi)}
    kept, rebuilt = (trace["y"] for trace in traces(page, "waveform")[:2])
    assert kept != before
    assert 0 < sum((a - b) ** 2 for a, b in zip(kept, rebuilt, strict=False)) < 0.05 * len(kept)


def test_names_stay_text(tmp_path, show):
    names = ["</SCRIPT><IMG SRC=X>", '<A HREF="//X">Y</A>', "<B>&LT;%'\\"]
    messages = [{"type": 24, "mmsi": 200 + k, "shipname": name} for k, name in enumerate(names)]
    messages += [{"type": 1, "mmsi": 200 + k, "lat": 5 + k / 9, "lon": 6} for k in range(3)]
    write_report(archive_of(tmp_path / "<i>.sqlite", *messages), tmp_path / "page.html")
    page = show(tmp_path / "page.html")
    assert text(page, "h1") == "<i>.sqlite"
    for k, name in enumerate(names):
        cell = page.find_element(By.CSS_SELECTOR, f'[data-mmsi="{200 + k}"] .text')
        cell.click()
        assert cell.text == text(page, "#map .annotation-text") == name
    assert page.find_elements(By.CSS_SELECTOR, "img, a, b, i") == []
    assert "--station" in text(page, "#reach")


def test_an_empty_archive_says_so(tmp_path, show):
    write_report(archive_of(tmp_path / "empty.sqlite"), tmp_path / "page.html")
    page = show(tmp_path / "page.html")
    assert (text(page, "#ship-count"), text(page, "#map")) == ("0", "No ship gave its position.")


def test_range_counts_only_ships_that_were_heard_there(tmp_path):
    report = {"type": 1, "mmsi": 7, "lat": 10.1, "lon": -179.95}
    elsewhere = [{"repeat": 1, "lat": 12}, {"lat": 91, "lon": 181}, {"lat": -50}]
    messages = [report, *(report | change for change in elsewhere)]
    archive = archive_of(tmp_path / "a", *messages, station={"latitude": 10, "longitude": 179.9})
    reach_m = write_report(archive, tmp_path / "page.html").reach_m
    assert sum(reach_m) == reach_m[5] == pytest.approx(19_816, abs=5)


def test_selects_bursts(harbour, tmp_path):
    sim, archive = harbour
    mmsi = sim.sent[0].mmsi
    assert list(write_report(archive, tmp_path / "page.html", Selection([mmsi])).ships) == [mmsi]


def test_wrong_input_gets_one_line_and_costs_no_file(harbour, cli, tmp_path):
    _, archive = harbour
    before = archive.read_bytes()
    assert "not a report" in cli("report", archive, "-o", archive, fails=True).stderr
    assert "not an archive" in cli("report", __file__, "-o", tmp_path / "x", fails=True).stderr
    assert "number 99999" in cli("report", archive, "--burst", 99999, fails=True).stderr
    assert archive.read_bytes() == before
    assert not list(tmp_path.iterdir())


@given(st.integers(0, 500), st.integers(1, 40))
def test_a_sample_is_bounded_and_spans_its_stream(count, most):
    sample = Sample(most)
    for item in range(count):
        sample.add(item)
    items = sample.items()
    assert min(count, most // 2) <= len(items) <= most + 1
    assert items == sorted(set(items))
    assert not count or (items[0], items[-1]) == (0, count - 1)
