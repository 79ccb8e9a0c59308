# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais listen`"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import click

from ...errors import InputError
from ...flowgraph import Chain, Nmea, Outputs, Settings, Source, on_stop_signals, station_name
from ...flowgraph.chain import Options
from ...logs import is_link, nmea_source
from ...radios import Feed, Tuning, find_radio, radio_source
from ...recordings import Hints
from ...station import MAX_ANTENNAS
from ..opening import open_file
from ..parameters import HERTZ
from ..receiving import receiving_options
from ..streams import say
from ..summary import print_summary


def gain(text: str) -> float | Literal["auto"]:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither a number of dB nor 'auto'") from None


@click.command("listen")
@click.argument("source", default="rtlsdr")
@click.option("--rate", type=HERTZ, help="Samples per second.  [one that suits the radio]")
@click.option("--freq", type=HERTZ, help="Centre frequency.  [162M]")
@click.option("--gain", type=gain, metavar="DB|auto", help="Gain.  [40 on an RTL-SDR]")
@click.option("--ppm", default=0, metavar="N", help="Correct a crystal more than 60 ppm off.")
@click.option("--bias-tee", is_flag=True, help="Put DC on the antenna lead, for an amplifier.")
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
@receiving_options
def command(
    source: str,
    rate: float | None,
    freq: float | None,
    gain: float | Literal["auto"] | None,
    ppm: int,
    bias_tee: bool,
    channels: int | None,
    format: str | None,
    audio: bool,
    baud: int | None,
    table: bool | None,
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
    hints = Hints(rate, freq, format, channels, audio)
    if channels is None and settings.station:
        channels = len(settings.station.positions) or None
    if table is None:
        table = (
            sys.stdout.isatty() and sys.stderr.isatty() and not (settings.json or settings.quiet)
        )
    if table and sys.stdout.isatty():
        settings = replace(settings, stdout=False)

    tuned = gain is not None or ppm or bias_tee
    remarks = _Remarks()
    if is_link(source):
        if tuned or hints != Hints():
            raise InputError(f"{source} gives NMEA, so a radio's or a pipe's options do not apply")
        block = nmea_source(source, station_name(settings), baud, remarks)
        _refuse_loop(block.input.name, settings)
        _receive(Nmea.of(block), Outputs(settings, live=True), table, remarks)
    elif baud:
        raise InputError("--baud applies only to a serial port")
    elif source == "-" or Path(source).is_fifo():
        if tuned:
            raise InputError("--gain, --ppm and --bias-tee do not apply to a pipe")
        outputs = Outputs(settings, live=True)
        _receive(
            _open_pipe(source, replace(hints, channels=channels), settings), outputs, table, remarks
        )
    elif Path(source).is_file() and source not in ("rtlsdr", "usrp"):
        raise InputError(f"{source} is a file: use `sparseais decode` for recordings and logs")
    elif format or audio:
        raise InputError("--format and --audio apply only to a pipe: a radio's samples are known")
    else:
        tuning = Tuning(rate, freq or Tuning.freq, gain, channels, ppm, bias_tee)
        _listen_to_radio(source, tuning, settings, table, remarks)


class _Remarks:
    """Lines of news go to standard error, or above the table while there is one."""

    show: Callable[[str], None] = staticmethod(say)

    def __call__(self, line: str) -> None:
        self.show(line)


def _refuse_loop(link: str, settings: Settings) -> None:
    """Each message would go round for ever, and flood every other destination."""
    here = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::")
    url = urlsplit(link)
    feeding = {"udp": "udp", "tcp": "serve"}.get(url.scheme)
    for target in settings.destinations() if feeding and url.hostname in here else ():
        if (target.scheme, target.port) == (feeding, url.port) and target.host in here:
            raise InputError(f"{target.name} would feed {link} its own messages: use two ports")


def _open_pipe(path: str, hints: Hints, settings: Settings) -> Source | Nmea:
    opened = open_file(path, hints, live=True)
    if isinstance(opened, list):
        return Source.of(opened[0], live=True)
    return Nmea.of(nmea_source(opened, station_name(settings)))


def _listen_to_radio(
    name: str, tuning: Tuning, settings: Settings, table: bool, remarks: _Remarks
) -> None:
    def notify(line: str) -> None:
        status = feed.status()
        # A failure becomes the command's error.
        if not status.failure and (status.trouble or not settings.quiet):
            remarks(line)

    feed = Feed(find_radio(name, tuning), notify)
    outputs = Outputs(settings, live=True)
    with on_stop_signals(feed.finish):
        feed.start()
        try:
            # Most radios tell their rate only once they are up.
            while not (feed.shape or feed.ended()):
                time.sleep(0.02)
            if feed.shape:
                _receive(_source_of(feed), outputs, table, remarks)
            elif failure := feed.status().failure:
                raise InputError(failure)
        finally:
            feed.stop()


def _source_of(feed: Feed) -> Source:
    def counters() -> dict[str, int]:
        status = feed.status()
        return {
            "overflows": status.overflows,
            "dropped samples": status.dropped_samples,
            "reconnections": status.reconnections,
        }

    assert feed.shape
    block = radio_source(feed)
    return Source(
        feed.radio.name,
        [(block, antenna) for antenna in range(feed.shape.antennas)],
        feed.shape.rate,
        feed.radio.tuning.freq,
        live=True,
        trouble=lambda: feed.status().trouble,
        counters=counters,
        failure=lambda: feed.status().failure,
        finish=feed.finish,
    )


def _receive(source: Source | Nmea, outputs: Outputs, table: bool, remarks: _Remarks) -> None:
    if table and isinstance(source, Source):
        from ..ship_table import ShipTable

        ships = ShipTable(source, outputs.settings.station)
        chain = Chain(source, outputs, [ships.tap], remarks)
        remarks.show = ships.say
        with ships:
            chain.run(lambda: ships.draw(chain.receiver.status(), source.trouble()))
    else:
        chain = Chain(
            source,
            outputs,
            notify=remarks,
            options=Options(journal=None if outputs.settings.quiet else remarks),
        )
        chain.run()
    print_summary(chain)
