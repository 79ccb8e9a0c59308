# SPDX-License-Identifier: GPL-3.0-or-later
"""Full disks, closed streams and readers that leave."""

import os
import resource
import subprocess
import time

import pytest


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


@pytest.mark.parametrize("fault", ["closed", "full"])
def test_a_broken_standard_error_costs_no_message(command, harbour, fault):
    decode = [*command, "decode", harbour.path, harbour.path]
    expected = subprocess.check_output(decode, stderr=subprocess.DEVNULL)
    with open("/dev/full", "w") as full:
        broken = {"stderr": full} if fault == "full" else {"preexec_fn": lambda: os.close(2)}
        assert subprocess.check_output(decode, **broken) == expected


def test_simulate_ends_quietly_when_its_reader_leaves(start):
    process = start("simulate", "-", "--seconds", 1e6)
    process.stdout.read(1)
    process.stdout.close()
    assert process.wait(60) == 0


@pytest.mark.parametrize(
    "options",
    [("",), ("--archive", ""), ("--archive", "-"), ("--output", ""), ("--freq", "1e300")],
)
def test_a_meaningless_value_is_refused(cli, harbour, tmp_path, options):
    done = cli("decode", harbour.path, *options, fails=True, cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert not contents(tmp_path)


def test_a_url_is_not_looked_up_as_a_host(cli, harbour):
    done = cli("decode", harbour.path, "--udp", "udp://127.0.0.1:1", fails=True)
    assert "is not HOST:PORT" in done.stderr


def test_a_terminated_simulation_leaves_nothing(start, tmp_path):
    process = start("simulate", tmp_path / "x", "--seconds", 1000, "--format", "cu8")
    while not any(path.stat().st_size for path in tmp_path.glob(".*/x.sigmf-data")):
        assert process.poll() is None
        time.sleep(0.01)
    process.terminate()
    assert process.wait(60) == 130
    assert not list(tmp_path.iterdir())


def test_a_private_file_stays_private_when_it_is_replaced(harbour, tmp_path):
    harbour.made.save(tmp_path / "x").chmod(0o600)
    assert harbour.made.save(tmp_path / "x").stat().st_mode & 0o777 == 0o600
