# SPDX-License-Identifier: GPL-3.0-or-later
"""Full disks, closed streams and readers that leave."""

import resource


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_full_disk_keeps_the_earlier_simulation(cli, tmp_path):
    cli("simulate", tmp_path / "x", "--seconds", 0.5)
    before = contents(tmp_path)
    done = cli("simulate", tmp_path / "x", "--seed", 2, fails=True, preexec_fn=small_disk)
    assert "x.sigmf-data: File too large" in done.stderr
    assert contents(tmp_path) == before


def test_a_full_disk_keeps_the_earlier_report(cli, harbour, tmp_path):
    cli("decode", harbour.path, "--archive", tmp_path / "a.sqlite")
    (pages := tmp_path / "pages").mkdir()
    report = ("report", tmp_path / "a.sqlite", "-o", pages / "a.html")
    cli(*report)
    before = contents(pages)
    assert "a.html: File too large" in cli(*report, fails=True, preexec_fn=small_disk).stderr
    assert contents(pages) == before
