# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading an archive, also one that is damaged or still being written."""

import json
import os
import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ..checks import require_type, whole
from ..errors import InputError
from ..sparseais_python import Burst, Code, Dictionary
from . import layout
from .selection import EVERYTHING, Selection

_BATCH = 500
_NOTES = ("bearing_deg", "bearing_sigma_deg", "position_check")


@dataclass(frozen=True)
class Run:
    """One recording, or one spell of listening. `toa_s` counts from its first sample."""

    id: int
    #: When the archive was opened for it, as Unix time.
    started: float
    station: dict[str, Any] | None


class Record(NamedTuple):
    """One stored burst."""

    id: int
    run: int
    code: Code

    @property
    def burst(self) -> Burst:
        """Everything but the samples, which `Archive.rebuild` adds."""
        return self.code.burst(samples=False)

    @property
    def notes(self) -> dict[str, Any]:
        """What the locator said, if there was one."""
        values = self.code.labels[-len(_NOTES) :]
        return dict(zip(_NOTES, values, strict=True)) if values != (None,) * len(_NOTES) else {}

    @property
    def mmsi(self) -> int | None:
        """None if the CRC failed."""
        mmsi: int | None = self.code.labels[3]
        return mmsi

    @property
    def size(self) -> int:
        return len(self.code.data)

    @property
    def mode(self) -> str:
        return str(self.code.mode)


class Archive:
    """An archive opened for reading."""

    def __init__(self, path: layout.PathLike) -> None:
        self.path = path
        #: Records that could not be read so far.
        self.damaged = 0
        self._dictionaries: dict[int | None, Dictionary | None] = {None: None}
        os.stat(path)
        if not layout.is_archive(path):
            raise InputError(f"{path} is not an archive: `sparseais decode --archive` makes one")
        try:
            self._database = layout.connect_reader(path)
            layout.check_version(self._database, path)
            self._database.execute("SELECT * FROM bursts LIMIT 0")
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._failure(error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def runs(self) -> list[Run]:
        runs = []
        for number, started, text in self._salvage("SELECT * FROM runs") or ():
            station = None
            with suppress(TypeError, ValueError):
                station = dict(json.loads(text))
            runs.append(Run(number, started, station))
        return runs

    def count(self, selection: Selection = EVERYTHING) -> int:
        return int(self.aggregate("count(*)", selection)[0])

    def aggregate(self, columns: str, selection: Selection = EVERYTHING) -> tuple[Any, ...]:
        """The values of SQL aggregates over the selected bursts."""
        try:
            return tuple(self._database.execute(*_query(columns, selection)).fetchone())
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def records(self, selection: Selection = EVERYTHING) -> Iterator[Record]:
        """In the order written, up to the last one that was there when this began."""
        require_type("selection", selection, Selection)
        for batch in self._batches(selection):
            yield from self._fetch(batch, selection)

    def record(self, id: int) -> Record:
        for record in self._fetch([whole("id", id)], EVERYTHING):
            return record
        raise InputError(f"{self.path} has no readable burst number {id}")

    def rebuild(self, record: Record) -> Burst:
        """The burst with its waveform. Raises ValueError if its dictionary is damaged."""
        require_type("record", record, Record)
        return record.code.burst()

    def waveforms(self, selection: Selection = EVERYTHING) -> Iterator[tuple[Record, Burst]]:
        """Each record that can be rebuilt, with its burst."""
        for record in self.records(selection):
            try:
                yield record, self.rebuild(record)
            except ValueError:
                self.damaged += 1

    def span(self, selection: Selection = EVERYTHING) -> range:
        """The numbers between which the selected records lie."""
        ends = [self._salvage(*_query(f"{end}(id)", selection)) for end in ("min", "max")]
        if not all(ends) and selection != EVERYTHING:
            return self.span()
        # If the last page is unreadable, allow for the most records that the file could hold.
        guesses = (1, os.path.getsize(self.path) // 40)
        first, last = (rows[0][0] if rows else g for rows, g in zip(ends, guesses, strict=True))
        return range(0) if first is None or last is None else range(first, last + 1)

    def _batches(self, selection: Selection) -> Iterator[Sequence[int]]:
        """Records are fetched by number, so that a damaged one cannot hide those after it."""
        if selection.mmsi and (rows := self._salvage(*_query("id", selection))) is not None:
            numbers = sorted(number for (number,) in rows)
            yield from (numbers[at : at + _BATCH] for at in range(0, len(numbers), _BATCH))
            return
        span = self.span(selection)
        at = span.start
        while at < span.stop:
            yield range(at, min(at + _BATCH, span.stop))
            at += _BATCH
            # Skip what the user has deleted, but never trust one record to say where the next is.
            ahead = self._salvage("SELECT id FROM bursts WHERE id >= ? LIMIT 2", [at])
            if ahead is not None:
                at = max(at, min(ahead)[0] if ahead else span.stop)

    def _fetch(self, numbers: Sequence[int], selection: Selection) -> Iterator[Record]:
        condition, values = selection.condition()
        listed = ",".join(map(str, numbers))
        query = f"SELECT * FROM bursts NOT INDEXED WHERE id IN ({listed}) AND {condition}"
        rows = self._salvage(query, values)
        if rows is None and len(numbers) == 1:
            self.damaged += 1
        elif rows is None:
            for number in numbers:
                yield from self._fetch([number], selection)
        for number, checksum, run, dictionary, data, *labels in rows or ():
            try:
                intact = checksum == layout.burst_checksum(run, dictionary, data, *labels)
                code = Code(data, self._dictionary(dictionary), *labels) if intact else None
            except (TypeError, ValueError, struct.error):
                code = None
            if code is None:
                self.damaged += 1
            else:
                yield Record(number, run, code)

    def _dictionary(self, number: int | None) -> Dictionary | None:
        """None if it is damaged, which costs the waveforms that use it but no message."""
        if number not in self._dictionaries:
            self._dictionaries[number] = None
            query = "SELECT checksum, atoms FROM dictionaries WHERE id = ?"
            for checksum, stored in self._salvage(query, [number]) or ():
                with suppress(TypeError, ValueError):
                    if checksum == layout.checksum(stored):
                        self._dictionaries[number] = Dictionary(stored)
        return self._dictionaries[number]

    def _salvage(self, query: str, values: Sequence[Any] = ()) -> list[Any] | None:
        """The rows, or None if the query meets damage."""
        try:
            return self._database.execute(query, values).fetchall()
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                raise self._failure(error) from None
            return None

    def _failure(self, error: Exception) -> InputError:
        return InputError(f"cannot read the archive {self.path}: {error}")


def _query(columns: str, selection: Selection) -> tuple[str, list[str | float]]:
    require_type("selection", selection, Selection)
    condition, values = selection.condition()
    return f"SELECT {columns} FROM bursts WHERE {condition}", values
