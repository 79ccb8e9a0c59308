# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais simulate`."""

import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ...errors import InputError
from ...logs import LogReader
from ...simulation import arrays, simulate_network
from ...simulation.files import FORMATS, Piece, quantise, scene_paths, write_scene
from ...simulation.scenes import pieces
from ...sparseais_python import Interferer, Scene, Simulator
from ...station import MAX_ANTENNAS
from ...units import counted, duration
from ..parameters import HERTZ, Command, with_options
from ..streams import discard, say

DEFAULT_SECONDS = 10
SETTINGS = {
    "seed": "The same seed gives the same scene.",
    "channels": "Any of the letters A to D.  [default: those inside the band]",
    "schedule": "random, by --load; or standard: SOTDMA, ITDMA and CSTDMA at real rates.",
    "load": "Chance that a free slot starts a burst.",
    "ships": "Size of the fleet; 0 makes every burst a new ship's.",
    "ebn0_db": "Eb/N0 of the furthest ships.",
    "ebn0_span_db": "How much stronger the nearest are.",
    "slow_fading_db": "RMS of each ship's level, over about a minute.",
    "introductions": "Each ship's first so many positions arrive at --introduction-db.",
    "introduction_db": "Their least Eb/N0.",
    "h": "Modulation index.",
    "h_spread": "Ships differ by up to this, either way.",
    "bt": "Bandwidth-time product.",
    "bt_spread": "Ships differ by up to this.",
    "carrier_spread_hz": "Carriers are off by up to this.",
    "clock_spread_ppm": "Bit clocks are off by up to this.",
    "tuner_error_hz": "Added to every carrier.",
    "sample_clock_ppm": "How fast the station's sample clock runs.",
    "fading": "Amplitude of a second ray, 0 to 1.",
    "wander_rad": "RMS of a slow phase error.",
    "rayleigh_hz": "Greatest Doppler shift of Rayleigh fading.",
    "echo": "Amplitude of a second path, over the first's.",
    "gain_step_db": "The station's gain falls by this and comes back.",
    "gain_steps_per_s": "How often, on average.",
    "collisions": "Share of used slots that hold several bursts.",
    "collision_depth": "Bursts in such a slot.",
    "collision_offset_bits": "Each further burst starts up to this late.",
    "gain_error_db": "Antennas' gains are off by up to this.",
    "phase_error_deg": "Antennas' phases are off by up to this.",
    "latitude": "Of the station.",
    "longitude": "Of the station.",
    "liars": "Share of ships that claim a false position.",
    "odd_ships": "Share of ships that break the standard.",
}


def scene_options(command: Command) -> Command:
    defaults = Scene()
    options = [
        click.option(
            "--" + name.replace("_", "-"),
            default=getattr(defaults, name),
            show_default=True,
            help=text,
        )
        for name, text in SETTINGS.items()
    ]
    return with_options(command, options)


def parse_array(text: str) -> list[tuple[float, float]]:
    try:
        shape, count, size_m = text.split(":")
        if not 2 <= int(count) <= MAX_ANTENNAS:
            raise ValueError
        return {"circle": arrays.circle, "line": arrays.line}[shape](int(count), float(size_m))
    except (ValueError, KeyError):
        raise click.BadParameter(
            f"write circle:COUNT:RADIUS or line:COUNT:SPACING, with 2 to {MAX_ANTENNAS} antennas"
        ) from None


def parse_types(text: str) -> list[int]:
    try:
        return [int(number) for number in text.split(",")]
    except ValueError:
        raise click.BadParameter("write numbers with commas between them, like 1,5,18") from None


def parse_interferer(text: str) -> Interferer:
    """KIND[,SETTING=VALUE...]"""
    settings: dict[str, str | float] = {}
    try:
        for part in text.split(","):
            key, _, value = (word.strip() for word in part.rpartition("="))
            name = key.replace("-", "_") or "kind"
            if name in settings:
                raise ValueError(f"{part!r} needs a name of its own")
            settings[name] = value if name in ("kind", "channels") else float(value)
        return Interferer(**settings)
    except (ValueError, TypeError) as error:
        raise click.BadParameter(f"{error}; write it like voice,ebn0_db=15") from None


def was_given(*names: str) -> bool:
    source = click.get_current_context().get_parameter_source
    return any(source(name) != ParameterSource.DEFAULT for name in names)


def log_settings(path: Path, seconds: float) -> dict[str, Any]:
    """The settings that send this log: in its own slots, unless it or the options say otherwise."""
    # These need pyais, which is slow to load.
    from ...simulation.replay import messages_of, start_of
    from ...simulation.slots import in_slots, keeps_time, middle_of

    reader = LogReader()
    messages = messages_of(path, reader=reader)
    counts = reader.counts()
    if not messages:
        cause = counts.first_fault or "it must be a log of NMEA sentences"
        raise InputError(f"{path} holds no whole AIVDM message; {cause}")
    if counts.bad_lines:
        say(f"{path}: skipped {counts.bad_lines} (first at {counts.first_fault})")
    packed = was_given("load", "collisions")
    if packed or not keeps_time(messages):
        if not packed:
            say(f"{path} does not tell its times, so its messages follow each other at once")
        return {"messages": [(message.payload, message.channel) for message in messages]}
    settings: dict[str, Any] = {"messages": in_slots(start_of(messages, seconds))}
    middle = middle_of(message.payload for message in messages)
    if middle and not was_given("latitude", "longitude"):
        settings["latitude"], settings["longitude"] = middle
    say(f"{path}: keeping its timing, {duration(counts.span_s)} in all; --load would pack it")
    return settings


@click.command()
@click.argument("output")
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    help=f"[default: {DEFAULT_SECONDS}, or until --messages are sent]",
)
@click.option("--rate", "sample_rate", type=HERTZ, default=96e3, help="[default: 96k]")
@click.option("--freq", "center_freq", type=HERTZ, default=162e6, help="[default: 162M]")
@click.option("--format", type=click.Choice(list(FORMATS)), default="cf32", show_default=True)
@click.option(
    "--messages",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Send this NMEA log, with its own timing; with --load, one message after another.",
)
@click.option("--repeat", is_flag=True, help="Start --messages again after the last.")
@click.option(
    "--message-types", type=parse_types, metavar="N,N", help="Of 1 to 5, 8, 18, 21, 24 and 27."
)
@click.option("--noise/--no-noise", default=True)
@click.option("--collision-db", type=float, help="Each further burst is this much weaker.")
@click.option(
    "--echo-delay-us",
    type=(float, float),
    metavar="FROM TO",
    help="Each ship's echo is so late.  [default: 20 100]",
)
@click.option("--echo-phase-deg", type=float, help="[default: another for each burst]")
@click.option(
    "--interferer",
    "interferers",
    type=parse_interferer,
    multiple=True,
    metavar="KIND[,SETTING=VALUE...]",
    help="carrier, voice or pager, with any of ebn0_db, channels, offset_hz, deviation_hz, "
    "rate_hz, on_s and off_s. Repeatable.",
)
@click.option(
    "--array",
    "antennas",
    type=parse_array,
    metavar="SHAPE:COUNT:METRES",
    help="circle:5:0.7 (radius) or line:4:0.9 (spacing, west to east).",
)
@click.option(
    "--sector-deg",
    type=(float, float),
    metavar="FROM TO",
    help="Bearings of the ships.  [default: all round; -60 60 for a line]",
)
@click.option("--stations", type=int, help="Write what each of so many, in a ring, would hear.")
@click.option("--ring-m", type=float, help="The radius of their ring.  [default: 20000]")
@click.option("--crystal-ppm", type=float, help="Each is off by up to this.  [default: 30]")
@click.option("--slope-db", type=float, help="Loss for each tenfold distance.  [default: 0]")
@scene_options
def command(output: str, format: str, messages: Path | None, **options: Any) -> None:
    """Write a simulated scene as a SigMF recording, with its truth.

    OUTPUT names the files: OUTPUT.sigmf-meta, .sigmf-data, .truth.nmea, .truth.jsonl and
    .station.toml. With `-`, the raw samples go to stdout. With --stations, the names are
    OUTPUT-0, OUTPUT-1 and so on.
    """
    settings = {name: value for name, value in options.items() if value is not None}
    settings["channels"] = settings["channels"].upper().replace(",", "")
    if settings["schedule"] == "standard" and (messages or was_given("load")):
        raise InputError("--schedule standard takes no --load or --messages: give it more --ships")
    if not messages or settings["repeat"]:
        settings.setdefault("seconds", DEFAULT_SECONDS)
    if messages:
        settings |= log_settings(messages, settings.get("seconds", 0))
    if {north for _, north in settings.get("antennas", ())} == {0}:
        settings.setdefault("sector_deg", (-60, 60))
    if "stations" not in settings and was_given("ring_m", "crystal_ppm", "slope_db"):
        raise InputError(
            "--ring-m, --crystal-ppm and --slope-db describe a network: give --stations"
        )
    if "stations" in settings and output == "-":
        raise InputError("several stations cannot share standard output: name their files")
    try:
        scenes = (
            simulate_network(**settings).scenes
            if "stations" in settings
            else {"": Scene(**settings)}
        )
    except TypeError as error:
        raise InputError(str(error)) from None
    for number, (name, scene) in enumerate(scenes.items()):
        path = f"{scene_paths(output)[0].with_suffix('')}-{number}" if name else output
        _write(Simulator(scene), path, format, name or None)


def _write(simulator: Simulator, output: str, format: str, name: str | None) -> None:
    samples = bursts = 0

    def tallied() -> Iterator[Piece]:
        nonlocal samples, bursts
        for piece, sent in pieces(simulator):
            samples, bursts = samples + piece.shape[1], bursts + len(sent)
            yield piece, sent

    if output == "-":
        _stream(tallied(), format)
        target = "standard output"
    else:
        # Unwinding removes the unfinished files.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        target = str(write_scene(output, simulator.scene, tallied(), format, name))
    seconds = samples / simulator.scene.sample_rate
    say(f"{counted(bursts, 'burst')} in {seconds:.1f} s, written to {target}")


def _stream(scene: Iterator[Piece], format: str) -> None:
    stdout = click.get_binary_stream("stdout")
    if stdout.isatty():
        raise InputError("the samples are binary: send them to a pipe or a file")
    try:
        for samples, _ in scene:
            stdout.write(quantise(samples, format).data)
        stdout.flush()
    except OSError as error:
        discard(stdout)
        # A reader that has had enough, as `head` has, is no fault.
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write to standard output: {error.strerror}") from None
