# SPDX-License-Identifier: GPL-3.0-or-later
"""The sinks that the user asked for."""

import errno
import os
from dataclasses import asdict, dataclass
from typing import Any

from gnuradio import sparseais

from ..errors import InputError
from ..station import Station


@dataclass(frozen=True)
class Settings:
    stdout: bool = True
    #: For standard output and the files. The network always gets NMEA.
    json: bool = False
    files: tuple[str, ...] = ()
    udp: tuple[str, ...] = ()
    tcp: tuple[str, ...] = ()
    #: The station's name in tag blocks. Empty for none.
    tag: str = ""
    archive: str | None = None
    station: Station | None = None
    #: No progress and no summary.
    quiet: bool = False


@dataclass(frozen=True)
class Outlet:
    name: str
    json: bool
    block: Any

    def left(self) -> bool:
        """Whether the reader has closed its pipe, as `head` does. That is no fault."""
        return bool(self.block.error() == errno.EPIPE)


class Outputs:
    """Opens every destination at once, so that a wrong one fails before anything is received.

    One chain at a time can use them.
    """

    def __init__(self, settings: Settings, live: bool = False) -> None:
        self.settings = settings
        self.live = live
        #: Goes into every line of JSON.
        self.extra: dict[str, Any] = {}
        _check_files(settings)
        # Sockets come first, so that a wrong address leaves no empty file behind.
        self.outlets = [
            *(self._open(f"udp://{target}", f"UDP {target}") for target in settings.udp),
            *(self._open(f"tcp://{address}", f"TCP {address}") for address in settings.tcp),
            *(self._open(os.path.abspath(path), path, settings.json) for path in settings.files),
        ]
        if settings.stdout:
            self.outlets.append(self._open("-", "standard output", settings.json))
        self._unused_archive = self._open_archive()

    def take_archive(self) -> Any:
        """An archive_sink for one run, or None."""
        archive, self._unused_archive = self._unused_archive, None
        return archive or self._open_archive()

    def faults(self) -> list[str]:
        return [
            f"cannot write to {outlet.name}: {os.strerror(error)}"
            for outlet in self.outlets
            if (error := outlet.block.error()) and not outlet.left()
        ]

    def deserted(self) -> bool:
        """Whether every reader has left."""
        left = [outlet.left() for outlet in self.outlets]
        return bool(left) and all(left) and not self.settings.archive

    def stop_waiting(self) -> None:
        """From now on, a stalled reader loses lines."""
        for outlet in self.outlets:
            outlet.block.set_live(True)

    def _open(self, destination: str, name: str, json: bool = False) -> Outlet:
        common = (destination, self.settings.tag, self.live)
        block = sparseais.json_sink(*common, self.extra) if json else sparseais.nmea_sink(*common)
        return Outlet(name, json, block)

    def _open_archive(self) -> Any:
        if not self.settings.archive:
            return None
        station = self.settings.station
        site = station and {key: v for key, v in asdict(station).items() if key != "options"}
        return sparseais.archive_sink(self.settings.archive, site)


def _check_files(settings: Settings) -> None:
    """Lines appended to a recording, an archive or a station.toml would spoil it."""
    paths = [*settings.files, *filter(None, [settings.archive])]
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise InputError("--output and --archive must each name a different file")
    for path in filter(os.path.isfile, settings.files):
        with open(path, "rb") as file:
            start = file.read(4096)
        if start.strip() and b"!AIVD" not in start:
            raise InputError(f"--output would append to {path}, which is not a log of messages")
