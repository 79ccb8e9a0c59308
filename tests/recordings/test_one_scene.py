# SPDX-License-Identifier: GPL-3.0-or-later
"""One scene gives the same messages however it was saved."""

import tarfile

import numpy as np
import pytest
from gnuradio import sparseais
from support.audio import discriminate
from support.recordings import decode, pack, records, wav, write_sigmf

START = "2025-06-30T12:00:00Z"


def scene(rate=96_000, center=162e6, seconds=1.0):
    made = sparseais.simulate(seconds=seconds, sample_rate=rate, center_freq=center, ebn0_db=25)
    return made, made.samples * (0.9 / np.abs(made.samples).max())


def assert_all_heard(made, text):
    score = made.score(text)
    assert (score.found, score.false, score.repeated) == (score.sent, 0, 0)
    assert score.sent > 2


@pytest.mark.parametrize("datatype", ["cu8", "ci8", "ci16_be", "cu32_le", "cf64_be"])
def test_sigmf(tmp_path, datatype):
    made, samples = scene()
    assert_all_heard(made, decode(write_sigmf(tmp_path / "a", pack(samples, datatype), datatype)))


def test_sigmf_archive(tmp_path):
    made, samples = scene()
    write_sigmf(tmp_path / "a", pack(samples, "cf32_le"))
    with tarfile.open(tmp_path / "a.sigmf", "w") as tar:
        for name in ("a.sigmf-data", "a.sigmf-meta"):
            tar.add(tmp_path / name, f"a/{name}")
    assert_all_heard(made, decode(tmp_path / "a.sigmf"))


@pytest.mark.parametrize("seconds", [None, "09.6f", "06.3f", "02.0f"])
def test_captures_that_follow_on_cut_no_burst(tmp_path, seconds):
    made, samples = scene()
    captures = [
        {
            "sample_start": start,
            "frequency": 162e6,
            "datetime": seconds and f"2025-06-30T12:00:{start / 96e3:{seconds}}Z",
        }
        for start in range(0, len(samples), 7001)
    ]
    path = write_sigmf(tmp_path / "a", pack(samples, "cf32_le"), captures=captures)
    heard = sorted(line["toa_s"] for line in records(decode(path, "--json")))
    np.testing.assert_allclose(heard, sorted(s.toa_s for s in made.sent), atol=2e-5)


def test_captures_at_other_times_and_frequencies(tmp_path):
    (first, early), (second, late) = scene(), scene(center=162.01e6)
    captures = [
        {"sample_start": 0, "frequency": 162e6, "datetime": START},
        {
            "sample_start": len(early),
            "frequency": 162.01e6,
            "datetime": START.replace("T12", "T13"),
        },
    ]
    path = write_sigmf(tmp_path / "a", pack(np.r_[early, late], "cf32_le"), captures=captures)
    heard = sorted(line["unix_time"] - 1751284800 for line in records(decode(path, "--json")))
    sent = sorted([*(s.toa_s for s in first.sent), *(3600 + s.toa_s for s in second.sent)])
    np.testing.assert_allclose(heard, sent, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "rate", "center", "datatype"),
    [
        ("HDSDR_20250630_120000Z_162025kHz_RF.wav", 48_000, 162.025e6, "ci24_le"),
        ("SDRSharp_20250630_120000Z_161990000Hz_IQ.wav", 250_000, 161.99e6, "cu8"),
        ("baseband_162300000Hz_12-00-00_30-06-2025.wav", 1_024_000, 162.3e6, "ci16_le"),
        ("gqrx_20250630_120000_161500000_1800000_fc.raw", 1_800_000, 161.5e6, "cf32_le"),
        ("g001_160M_10000k.cs16", 10_000_000, 160e6, "ci16_le"),
    ],
)
def test_rate_and_centre_come_from_the_file(tmp_path, name, rate, center, datatype):
    made, samples = scene(rate, center, seconds=0.3 if rate > 1e6 else 1)
    data = pack(samples, datatype)
    bits = 4 * len(data) // len(samples)
    (tmp_path / name).write_bytes(wav(data, rate, bits) if name.endswith("wav") else data)
    assert_all_heard(made, decode(tmp_path / name))


def test_a_file_cut_in_mid_sample_gives_what_it_holds(tmp_path):
    made, samples = scene()
    path = write_sigmf(tmp_path / "a", pack(samples, "cf32_le")[: 8 * 48_000 + 3])
    heard = {payload for payload, _ in sparseais.read_nmea(decode(path))}
    assert {s.payload for s in made.sent if s.toa_s < 0.44} <= heard
    assert heard <= {s.payload for s in made.sent if s.toa_s < 0.5}


@pytest.mark.parametrize(
    ("channels", "name", "options"),
    [
        ("AB", "a.wav", ()),
        ("A", "a.wav", ()),
        ("B", "a_162.025M.wav", ()),
        ("B", "a.raw", ("--rate", "48k", "--freq", "162.025M")),
        ("AB", "a.raw", ("--rate", "48k", "--channels", 2)),
    ],
)
def test_discriminator_audio(tmp_path, channels, name, options):
    scenes, sides = zip(*(discriminate(1, channel=c, seed=ord(c)) for c in channels), strict=True)
    data = pack(np.array(sides) / 5, "ri16_le")
    content = wav(data, 48_000, sides=len(sides)) if name.endswith("wav") else data
    (tmp_path / name).write_bytes(content)
    heard = sparseais.read_nmea(decode(tmp_path / name, "--audio", *options))
    assert sorted(heard) == sorted((s.payload, s.channel) for made in scenes for s in made.sent)


def test_boston(recordings):
    lines = decode(recordings / "boston.sigmf-meta").splitlines()
    assert [tuple(line.split(",")[4:6]) for line in lines] == [
        ("B", "15MtCG0000rrei<H@:j:i5en00RP"),
        ("A", "15NO=ndP01JrjhfH@0qIaOv00D0i"),
        ("B", "15NO=g?P00JrjphH@1407Owl0D0J"),
    ]
