# SPDX-License-Identifier: GPL-3.0-or-later
"""Discriminator audio: the share of messages decoded, and CPU seconds with start-up."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from gnuradio.sparseais import read_nmea
from gnuradio.sparseais.simulation import Simulation
from timing import COMMAND, Row, cpu_seconds, print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.audio import PATHS, discriminate


def decode(arguments: list[str], sim: Simulation | None) -> str:
    outputs = []
    cpu = cpu_seconds(lambda: outputs.append(subprocess.run(arguments, capture_output=True)), 1)
    heard = [payload for payload, _ in read_nmea(outputs[0].stdout)]
    if not sim:
        return f"{len(heard)} messages, {cpu:.2f} s"
    sent = {burst.payload for burst in sim.sent}
    return f"{len(sent & set(heard)) / len(sent):.1%}, {len(set(heard) - sent)} false, {cpu:.2f} s"


def compare(wav: Path, sim: Simulation | None, peer: str | None, raw: Path) -> tuple[str, str]:
    ours = decode([*COMMAND, "decode", "--audio", str(wav)], sim)
    if not peer:
        return ours, ""
    audio, rate = soundfile.read(wav, dtype="int16")
    np.c_[audio, np.zeros_like(audio)].tofile(raw)
    source = ["-r", "cs16", str(raw), "-s", str(rate)]
    return ours, decode([peer, "-X", "off", "-m", "3", *source, "-n"], sim)


def rows(folder: Path, seconds: float, peer: str | None, recording: Path | None) -> Iterator[Row]:
    wav, raw = folder / "audio.wav", folder / "audio.cs16"
    for path in PATHS:
        for ebn0_db in (10, 14):
            sim, audio = discriminate(seconds, path, ebn0_db=ebn0_db, ships=0, load=0.7, seed=7)
            soundfile.write(wav, 0.9 * audio / abs(audio).max(), 48_000)
            size = f"{len(sim.sent)} bursts at {ebn0_db} dB"
            yield path, "command", size, *compare(wav, sim, peer, raw)
    if recording:
        size = f"{soundfile.info(recording).duration:.0f} s"
        yield recording.name, "command", size, *compare(recording, None, peer, raw)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--peer", help="an AIS-catcher binary")
    parser.add_argument("--recording", type=Path, help="a mono WAV of real audio at 48 kHz")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(rows(Path(folder), 8 if options.quick else 40, options.peer, options.recording))


if __name__ == "__main__":
    main()
