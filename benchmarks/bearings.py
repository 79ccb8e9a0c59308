# SPDX-License-Identifier: GPL-3.0-or-later
"""What bearings cost, and how good they are, on simulated harbours. Times are CPU times."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import sparseais
from gnuradio.sparseais.locate import Locator
from gnuradio.sparseais.locate.geometry import turn
from gnuradio.sparseais.simulation.arrays import circle, line
from timing import Row, cpu_seconds, print_table, run_command

SITE = (54.5, 6.5)
HARBOUR = {
    **{"latitude": SITE[0], "longitude": SITE[1], "ships": 100, "liars": 0.1},
    **{"ebn0_db": 10, "ebn0_span_db": 20, "fading": 0.3, "carrier_spread_hz": 500},
    **{"gain_error_db": 1, "phase_error_deg": 180},
}
AHEAD = {"sector_deg": (-60, 60)}
SCENES: dict[str, dict[str, Any]] = {
    "circle of 5": {"antennas": circle(5, 0.7)},
    "line of 5": {"antennas": line(5, 0.9), **AHEAD},
    "line of 2": {"antennas": line(2, 0.9), **AHEAD},
    "circle of 16": {"antennas": circle(16, 2)},
    "circle of 5, all collide": {"antennas": circle(5, 0.7), "collisions": 1},
}


def locating(name: str, seconds: float) -> Row:
    scene = sparseais.simulate(seconds, **HARBOUR, **SCENES[name])
    bursts = sparseais.receive(scene.samples, 96e3, 162e6)
    fixes = []

    def work() -> None:
        fixes[:] = map(Locator(*SITE, SCENES[name]["antennas"], facing=0).locate, bursts)

    cost = cpu_seconds(work) / len(bursts)
    # A ship repeats its static messages as it moves.
    truth = {(one.payload, round(one.toa_s)): one for one in scene.sent}
    pairs = [
        (one, fix)
        for burst, fix in zip(bursts, fixes, strict=True)
        if (one := truth.get((burst.payload, round(burst.toa_s))))
    ]
    errors = [
        turn(f.bearing_deg - one.bearing_deg) for one, f in pairs if f.bearing_deg is not None
    ]
    checks = [
        (one.liar, fix.position_check == "mismatch")
        for one, fix in pairs
        if fix.claimed_range_m and one.payload[0] >> 2 != 21
    ]
    caught, accused = (np.mean([flag for liar, flag in checks if liar == kind]) for kind in (1, 0))
    remark = f"{np.sqrt(np.mean(np.square(errors))):.3f} degrees on {len(errors) / len(pairs):.1%}"
    remark += f"; lies caught {caught:.1%}, honest accused {accused:.1%}"
    return "locator", "Python", name, f"{1e3 * cost:.2f} ms", remark


def commands(seconds: float, folder: Path) -> Iterator[Row]:
    scene = sparseais.simulate(seconds, sample_rate=288e3, antennas=circle(5, 0.7), **HARBOUR)
    recording, station = scene.save(folder / "scene", "cu8"), folder / "scene.station.toml"
    archive = folder / "log.sqlite"
    size = f"5 at 288 kS/s, {seconds:g} s"
    for name, options in (
        ("decode", ()),
        ("with bearings", ("--station", station)),
        ("and the archive", ("--station", station, "--archive", archive)),
    ):
        cost = cpu_seconds(lambda more=options: run_command("decode", recording, *more), runs=1)
        yield name, "command", size, f"{cost / seconds:.1%} core", "start-up included"
    cost = cpu_seconds(lambda: run_command("bearings", archive), runs=1)
    yield "bearings", "command", f"{len(scene.sent)} bursts", f"{cost:.2f} s", "start-up included"


def rows(seconds: float) -> Iterator[Row]:
    for name in SCENES:
        yield locating(name, seconds)
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(seconds, Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="8 seconds of each scene, not 40")
    print_table(rows(8 if parser.parse_args().quick else 40))


if __name__ == "__main__":
    main()
