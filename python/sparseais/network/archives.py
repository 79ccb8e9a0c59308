# SPDX-License-Identifier: GPL-3.0-or-later
"""Stations' archives, played side by side."""

import heapq
import os
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from ..archive import Archive
from ..errors import InputError
from .hearing import Hearing, Site

# The hub works on this much of the air at once.
_STEP_S = 1.0


class ArchiveFeed:
    """A HearingFeed, whose clock is that of the archives."""

    live = False

    def __init__(self, paths: Sequence[str]) -> None:
        self._archives = [Archive(path) for path in paths]
        if len({os.path.realpath(path) for path in paths}) < len(paths):
            raise InputError("an archive is named twice")
        self._spans = [archive.span() for archive in self._archives]
        self._read = 0

    def __iter__(self) -> Iterator[tuple[float, list[Hearing]]]:
        batch: list[Hearing] = []
        now = due_s = float("-inf")
        for time_s, hearing in heapq.merge(*map(self._hearings, self._archives), key=itemgetter(0)):
            if time_s >= due_s:
                if batch:
                    yield now, batch
                batch, due_s = [], time_s + _STEP_S
            batch.append(hearing)
            now = max(now, time_s)
        if batch:
            yield now, batch

    def progress(self) -> float | None:
        return min(1.0, self._read / max(1, sum(map(len, self._spans))))

    def summary(self) -> list[str]:
        return [f"{each.path}: {damage}" for each in self._archives if (damage := each.damage())]

    def _hearings(self, archive: Archive) -> Iterator[tuple[float, Hearing]]:
        places = {run.id: run.place for run in archive.runs()}
        for record in archive.records():
            self._read += 1
            name = record.code.station or Path(archive.path).stem
            site = Site(name, places.get(record.run), (archive.path, record.run))
            try:
                hearing = Hearing.of(record.code, site)
            except ValueError:
                archive.damaged += 1
            else:
                yield hearing.unix_time or hearing.toa_s or 0.0, hearing
