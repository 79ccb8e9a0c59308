# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais listen`"""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import click

from ...errors import InputError
from ...flowgraph import Nmea, Settings, Source, station_name
from ...flowgraph.chain import Options
from ...flowgraph.monitor import Awaited
from ...logs import is_link, nmea_source
from ...radios import Tuning, find_radio
from ...recordings import Hints
from ...station import MAX_ANTENNAS
from ..live import LiveStation, refuse_loop
from ..opening import open_file
from ..parameters import HERTZ
from ..receiving import receiving_options
from ..state import check_memory_file, memory_options


def gain(text: str) -> float | Literal["auto"]:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a number of dB nor 'auto'") from None


@click.command("listen")
@click.argument("source", default="rtlsdr")
@click.option("--rate", type=HERTZ, help="Samples per second.  [one that suits the radio]")
@click.option("--freq", type=HERTZ, help="Centre frequency.  [162M]")
@click.option(
    "--gain",
    type=gain,
    metavar="DB|auto",
    help="Gain; auto is the radio's own AGC.  [an RTL-SDR finds its own]",
)
@click.option("--ppm", default=0.0, metavar="N", help="Correct the crystal by so much.")
@click.option(
    "--bias-tee/--no-bias-tee",
    default=None,
    help="DC on the antenna lead, for an amplifier.  [left as it is]",
)
@click.option(
    "--channels",
    type=click.IntRange(1, MAX_ANTENNAS),
    metavar="N",
    help="Coherent antennas to use.  [as many as the station's array has]",
)
@click.option("--format", metavar="TYPE", help="For a pipe: cu8, cs8, cs16, cf32 or nmea.")
@click.option("--audio", is_flag=True, help="For a pipe: it carries FM discriminator audio.")
@click.option("--baud", type=int, metavar="N", help="For a serial port: its speed.  [38400]")
@click.option(
    "--table/--no-table", default=None, help="Show a live table of ships.  [on a terminal]"
)
@click.option(
    "--web",
    metavar="[HOST:]PORT",
    help="Serve a live map; to this machine alone, unless HOST is given.",
)
@memory_options
@receiving_options
def command(
    source: str,
    rate: float | None,
    freq: float | None,
    gain: float | Literal["auto"] | None,
    ppm: float,
    bias_tee: bool | None,
    channels: int | None,
    format: str | None,
    audio: bool,
    baud: int | None,
    table: bool | None,
    web: str | None,
    memory: bool,
    memory_file: str | None,
    settings: Settings,
) -> None:
    """Receive from a radio or a feed of NMEA, until Ctrl-C.

    \b
    SOURCE is one of:
      rtlsdr[:SERIAL]           an RTL-SDR; the first one is the default
      soapy:driver=NAME[,...]   any other SoapySDR device
      usrp[:ARGS]               a USRP, with UHD's device arguments
      rtl_tcp://HOST[:PORT]     an RTL-SDR behind rtl_tcp
      kraken://HOST[:PORT]      a KrakenSDR behind the Heimdall DAQ
      kraken2://HOST[:PORT]     a KrakenSDR behind Kraken Suite V2
      tcp://HOST:PORT           NMEA from a server
      udp://[HOST:]PORT         NMEA that is sent here; from this machine, unless HOST is given
      /dev/ttyUSB0              NMEA from a receiver on a serial port
      - or a named pipe         samples, audio or NMEA from another program
    """
    check_memory_file(memory, memory_file)
    hints = Hints(rate, freq, format, channels, audio)
    if channels is None and settings.station:
        channels = len(settings.station.positions) or None
    tuned = gain is not None or ppm or bias_tee is not None
    station = LiveStation(settings, table, web, Options(memory=memory, memory_file=memory_file))
    if is_link(source):
        if tuned or hints != Hints():
            raise InputError(f"{source} gives NMEA, so a radio's or a pipe's options do not apply")
        block = nmea_source(source, station_name(settings), baud, station.say)
        refuse_loop(block.input.name, settings)
        station.receive(Awaited(block.input.name), lambda: Nmea.of(block))
    elif baud:
        raise InputError("--baud applies only to a serial port")
    elif source == "-" or Path(source).is_fifo():
        if tuned:
            raise InputError("--gain, --ppm and --bias-tee do not apply to a pipe")
        hints = replace(hints, channels=channels)
        station.receive(Awaited(source, piped=True), lambda: _open_pipe(source, hints, settings))
    elif Path(source).is_file() and source not in ("rtlsdr", "usrp"):
        raise InputError(f"{source} is a file: use `sparseais decode` for recordings and logs")
    elif format or audio:
        raise InputError("--format and --audio apply only to a pipe: a radio's samples are known")
    else:
        tuning = Tuning(rate, freq or Tuning.freq, gain, channels, ppm, bias_tee)
        station.receive_radio(find_radio(source, tuning))


def _open_pipe(path: str, hints: Hints, settings: Settings) -> Source | Nmea:
    opened = open_file(path, hints, live=True)
    if isinstance(opened, list):
        return Source.of(opened[0], live=True)
    return Nmea.of(nmea_source(opened, station_name(settings)))
