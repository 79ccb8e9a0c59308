# SPDX-License-Identifier: GPL-3.0-or-later
"""How many seconds of a scene one CPU second makes. The command's start-up is left out."""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from gnuradio import blocks, gr, sparseais
from gnuradio.sparseais.simulation import circle
from timing import Row, cpu_seconds, print_table, run_command

SCENES: dict[str, dict[str, Any]] = {
    "harbour": {"sample_rate": 96e3},
    "full, fading, wander": {"sample_rate": 96e3, "load": 1, "fading": 0.3, "wander_rad": 0.2},
    "standard, 500 ships": {"sample_rate": 96e3, "schedule": "standard", "ships": 500},
    "echo, Rayleigh": {"sample_rate": 96e3, "echo": 0.5, "rayleigh_hz": 50},
    "voice": {"sample_rate": 96e3, "interferers": [sparseais.Interferer(kind="voice")]},
    "five antennas": {"sample_rate": 288e3, "antennas": circle(5, 0.7)},
    "odd rate": {"sample_rate": 2_400_001},
}


def stream(seconds: float, settings: dict[str, Any]) -> None:
    graph, source = gr.top_block(), sparseais.gmsk_source(seconds=seconds, **settings)
    for port in range(source.output_signature().max_streams()):
        graph.connect((source, port), blocks.null_sink(gr.sizeof_gr_complex))
    graph.run()


def write(path: Path, seconds: float, settings: dict[str, Any]) -> None:
    named = dict(settings)
    options = ["--rate", named.pop("sample_rate", 96e3)]
    if antennas := named.pop("antennas", None):
        options += ["--array", f"circle:{len(antennas)}:0.7"]
    options += [f"--interferer={one.kind}" for one in named.pop("interferers", ())]
    options += [f"--{key.replace('_', '-')}={value}" for key, value in named.items()]
    run_command("simulate", path, "--seconds", seconds, "--format", "cu8", *options)


def rows(path: Path, samples: float) -> Iterator[Row]:
    start_up = cpu_seconds(partial(write, path, 0.01, {}))
    for name, settings in SCENES.items():
        rate = settings["sample_rate"]
        seconds = samples / rate / len(settings.get("antennas", "1"))
        times = {
            "Python": cpu_seconds(partial(sparseais.simulate, seconds, **settings)),
            "block": cpu_seconds(partial(stream, seconds, settings)),
            "command": cpu_seconds(partial(write, path, seconds, settings)) - start_up,
        }
        for interface, cpu in times.items():
            size = f"{seconds:.0f} s at {rate / 1e3:.0f} kS/s"
            yield name, interface, size, f"{cpu:.3f} s", f"{seconds / cpu:.0f} x real time"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        print_table(rows(Path(folder) / "scene", 2e7 if parser.parse_args().quick else 1e8))


if __name__ == "__main__":
    main()
