# SPDX-License-Identifier: GPL-3.0-or-later
"""Appending to an archive."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..errors import InputError
from ..sparseais_python import Code, Dictionary
from . import layout

_INSERT = f"INSERT INTO bursts VALUES (NULL{', ?' * 11})"


class ArchiveWriter:
    """One run of an archive, which is made if the file is missing or empty.

    `station` describes the site, in values that JSON can hold.
    """

    def __init__(self, path: layout.PathLike, station: Mapping[str, Any] | None = None) -> None:
        self.path = path
        self._station = None if station is None else _as_json(station)
        self._started = time.time()
        self._run: int | None = None
        is_new = not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path))
        if not is_new and not layout.is_archive(path):
            raise InputError(f"{path} exists and is not an archive, so it was left alone")
        try:
            self._database = layout.connect(path, "mode=rwc")
            self._prepare()
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def append(self, codes: Sequence[Code]) -> None:
        """Stores all of them or, raising InputError, none."""
        try:
            with self._database as database:
                database.execute("BEGIN IMMEDIATE")
                run = self._run or self._add_run()
                dictionaries = [code.dictionary for code in codes]
                numbers = {d: self._dictionary_number(d) for d in set(dictionaries) - {None}}
                rows: Iterator[Any] = (
                    (run, numbers.get(dictionary), code.data, *code.labels)
                    for code, dictionary in zip(codes, dictionaries, strict=True)
                )
                database.executemany(_INSERT, ((layout.burst_checksum(*row), *row) for row in rows))
        except sqlite3.Error as error:
            raise self._failure(error) from None
        self._run = run

    def close(self) -> None:
        # Without its log the archive is one file, which opens on read-only media too. If another
        # program has it open, or the disk is full, the log stays and nothing is lost.
        with suppress(sqlite3.Error):
            self._database.execute("PRAGMA busy_timeout = 0")
            self._database.execute("PRAGMA journal_mode = DELETE")
        self._database.close()

    def _prepare(self) -> None:
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")
            if not layout.pragma(database, "application_id"):
                for statement in layout.SCHEMA:
                    database.execute(statement)
            layout.check_version(database, self.path)
        # With a write-ahead log, readers and the writer do not wait for each other.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")

    def _add_run(self) -> int | None:
        values = (self._started, self._station)
        return self._database.execute("INSERT INTO runs VALUES (NULL, ?, ?)", values).lastrowid

    def _dictionary_number(self, dictionary: Dictionary) -> int | None:
        stored = dictionary.stored
        values = (layout.checksum(stored), stored)
        query = "SELECT id FROM dictionaries WHERE checksum = ? AND atoms = ?"
        if known := self._database.execute(query, values).fetchone():
            return int(known[0])
        insert = "INSERT INTO dictionaries VALUES (NULL, ?, ?)"
        return self._database.execute(insert, values).lastrowid

    def _failure(self, error: sqlite3.Error) -> InputError:
        return InputError(f"cannot write to the archive {self.path}: {error}")


def _as_json(station: Mapping[str, Any]) -> str:
    try:
        # Positions often come as NumPy arrays.
        return json.dumps({**station}, default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError):
        raise InputError("station must be a dict of values that JSON can hold") from None
