# SPDX-License-Identifier: GPL-3.0-or-later
"""Running AIS-catcher."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from gnuradio.sparseais import NmeaWriter, read_nmea, receive
from gnuradio.sparseais.simulation import Score, Simulation
from numpy.typing import ArrayLike


def best_model(format: str, rate: float) -> list[str]:
    """Its most sensitive model, and its fast front end where it has one."""
    fast = ["-go", "FP_DS", "on"] if (format, rate) == ("cu8", 1_536_000) else []
    return ["-m", "11", *fast]


def peer_command(program: str, data: Path | str, format: str, rate: float) -> list[str]:
    """Without `-X off` it would share what it hears with a public server."""
    source = ["-r", format, str(data), "-s", f"{rate:.0f}"]
    return [program, "-X", "off", *source, "-n", *best_model(format, rate)]


def heard_by_peer(program: str, samples: ArrayLike, rate: float) -> list[str]:
    """Its sentences, less the few that hold no whole message."""
    with tempfile.NamedTemporaryFile() as file:
        np.asarray(samples, np.complex64).tofile(file.name)
        command = peer_command(program, file.name, "cf32", rate)
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    writer = NmeaWriter()
    return [line for message in read_nmea(text, faults=[]) for line in writer.sentences(*message)]


def side_by_side(sim: Simulation, samples: ArrayLike, program: str | None) -> dict[str, Score]:
    """By receiver, how much of what `sim` sent it finds in `samples`. Ours comes first."""
    rate = sim.scene.sample_rate
    scores = {"sparseais": sim.score(receive(samples, rate))}
    if program:
        scores["AIS-catcher"] = sim.score(heard_by_peer(program, samples, rate))
    return scores
