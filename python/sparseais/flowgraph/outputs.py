# SPDX-License-Identifier: GPL-3.0-or-later
"""The sinks that the user asked for."""

import errno
import os
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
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

    @property
    def blocks(self) -> list[Any]:
        """What a chain connects, each by its port "bursts"."""
        return [outlet.block for outlet in self.outlets]

    def spool(self) -> "Spool":
        return Spool(self)

    def news(self) -> list[str]:
        """What has befallen the feeds since the last call."""
        return []

    def undelivered(self) -> str | None:
        """Why a run that has ended did not reach all its feeds."""
        return None

    def losses(self) -> Iterator[str]:
        for outlet in self.outlets:
            if not outlet.left() and (missed := outlet.block.missed()):
                yield f"{outlet.name} missed {missed} message{'' if missed == 1 else 's'}"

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


class Spool(Outputs):
    """Keeps a chain's lines on disk until those of the chains before it are out."""

    def __init__(self, real: Outputs) -> None:
        super().__init__(replace(real.settings, stdout=False, files=(), udp=(), tcp=()))
        self._real = real
        self._folder = tempfile.TemporaryDirectory(prefix="sparseais-")
        for json in {outlet.json for outlet in real.outlets}:
            path = os.path.join(self._folder.name, "json" if json else "nmea")
            self.outlets.append(self._open(path, path, json))

    def deserted(self) -> bool:
        return self._real.deserted()

    def forward(self) -> None:
        with self._folder:
            for spooled in self.outlets:
                targets = [outlet for outlet in self._real.outlets if outlet.json == spooled.json]
                with open(spooled.name, encoding="ascii", newline="") as file:
                    while lines := file.readlines(1 << 16):
                        for target in targets:
                            target.block.write(lines)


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
