# SPDX-License-Identifier: GPL-3.0-or-later
"""How a hub's cost grows with its stations, and how well it locates.

The hearings are simulated without waveforms, so this is the core alone: merging, clocks, fixes and
surveys, four times a second as when live. Each station hears 40 bursts a second.
"""

import argparse
import gc
import resource
import sys
import time
from pathlib import Path

import numpy as np
from gnuradio.sparseais.network import Hub
from gnuradio.sparseais.reproduce.figures import table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.coast import START, Coast, Ship, Station, play

BURSTS_PER_S, PERIOD_S, SPACING_KM = 40, 10, 20


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def coast_of(stations: int, hearers: float, seconds: float) -> Coast:
    """A grid, on which so many stations hear a ship in the middle."""
    rng, columns = np.random.default_rng(stations), int(np.ceil(np.sqrt(stations)))
    sites = [SPACING_KM * complex(*divmod(k, columns)) for k in range(stations)]
    reach_km = SPACING_KM * np.sqrt(hearers / np.pi) if hearers < stations else np.inf
    near = rng.choice(sites, 100_000) + SPACING_KM * (rng.random((100_000, 2)) - 0.5) @ [1, 1j]
    heard_by = np.mean(np.abs(near[:2000, None] - sites) < reach_km) * stations
    count = round(stations * BURSTS_PER_S * PERIOD_S / heard_by)
    speeds = rng.uniform(0, 9, count) * np.exp(2j * np.pi * rng.random(count))
    speeds[::2] = 0
    ships = [Ship(*each, period_s=PERIOD_S) for each in zip(near, speeds, strict=False)]
    return Coast([Station(site) for site in sites], ships, seconds, reach_km)


def measure(stations: int, hearers: float, seconds: float) -> list[str]:
    coast = coast_of(stations, hearers, seconds)
    hearings = coast.hearings()
    for now, hearing in hearings:
        # The hub replaces this number, which would otherwise count as memory that it took.
        hearing.time_s = now - START
    # Only the hub's own objects should cost the collector anything.
    gc.collect()
    gc.freeze()
    sample, waits, memory = [], [], [resident_mb()]
    start = time.process_time()
    for number, (out_s, message) in enumerate(play(Hub(), hearings)):
        if number % 50 == 0:
            sample.append(message)
            waits.append(out_s - START - coast.truth[message.payload][1])
            memory.append(resident_mb())
    cpu_s = time.process_time() - start
    gc.unfreeze()
    errors = coast.errors_m([each for each in sample if len(each.hearings) > 2], seconds / 2)
    return [
        str(stations),
        f"{len(hearings) / len(coast.truth):.1f}",
        f"{len(hearings) / seconds:,.0f}",
        f"{cpu_s / seconds:.0%}",
        f"{1e6 * cpu_s / len(hearings):.0f}",
        f"{max(waits):.2f}",
        f"{memory[len(memory) // 2] - memory[0]:.0f}, {memory[-1] - memory[0]:.0f}",
        f"{np.isfinite(errors).mean():.0%}",
        f"{np.nanmedian(errors):.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, nargs="+", default=[5, 50, 150, 500])
    parser.add_argument("--hearers", type=float, default=6, help="stations that hear each ship")
    parser.add_argument("--seconds", type=float, default=60, help="of air")
    parser.add_argument("--quick", action="store_true", help="5 and 50 stations, for 30 s")
    options = parser.parse_args()
    counts, seconds = ([5, 50], 30) if options.quick else (options.stations, options.seconds)
    header = ["Stations", "Hearers", "Bursts/s", "Of a core", "µs a burst", "Longest wait (s)"]
    header += ["MB: halfway, end", "With a fix", "Median error (m)"]
    print(table(header, [measure(count, options.hearers, seconds) for count in counts]))


if __name__ == "__main__":
    main()
