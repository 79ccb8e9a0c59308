# SPDX-License-Identifier: GPL-3.0-or-later
"""The archive's tables. docs/archive.md states them."""

import os
import sqlite3
import struct
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

from ..errors import InputError

APPLICATION_ID = int.from_bytes(b"SAIS", "big")
VERSION = 1

#: A burst's Unix time if it has one, and otherwise its seconds from the start of its run.
TIME = "(CASE unix_time WHEN 0 THEN toa_s ELSE unix_time END)"

SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, started REAL NOT NULL, station TEXT)",
    """CREATE TABLE dictionaries (
    id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, atoms BLOB NOT NULL)""",
    """CREATE TABLE bursts (
    id INTEGER PRIMARY KEY,
    checksum INTEGER NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    dictionary INTEGER REFERENCES dictionaries,
    code BLOB NOT NULL,
    channel TEXT NOT NULL,
    toa_s REAL NOT NULL,
    unix_time REAL NOT NULL,
    mmsi INTEGER,
    bearing_deg REAL,
    bearing_sigma_deg REAL,
    position_check TEXT)""",
    "CREATE INDEX bursts_by_mmsi ON bursts (mmsi) WHERE mmsi IS NOT NULL",
    f"CREATE INDEX bursts_by_time ON bursts ({TIME})",
)

_NUMBERS = struct.Struct("<qqqdddd")

PathLike = str | os.PathLike[str]


def checksum(data: bytes, start: int = 0) -> int:
    """The CRC-32 as a signed number, which SQLite keeps in four bytes."""
    return (zlib.crc32(data, start) ^ 1 << 31) - (1 << 31)


def burst_checksum(run: int, dictionary: int | None, code: bytes, *labels: Any) -> int:
    """Of the columns that follow it."""
    channel, toa_s, unix_time, mmsi, bearing, sigma, check = labels
    numbers = _NUMBERS.pack(
        run,
        -1 if dictionary is None else dictionary,
        -1 if mmsi is None else mmsi,
        # Adding zero turns -0 into 0, as SQLite does.
        toa_s + 0.0,
        unix_time + 0.0,
        -1 if bearing is None else bearing + 0.0,
        -1 if sigma is None else sigma + 0.0,
    )
    return checksum(code, zlib.crc32(numbers + (channel + (check or "")).encode()))


def connect(path: PathLike, options: str) -> sqlite3.Connection:
    address = f"{Path(path).absolute().as_uri()}?{options}"
    return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)


def connect_reader(path: PathLike, options: str = "mode=ro") -> sqlite3.Connection:
    database = connect(path, options)
    # Lets SQLite open a file that was cut short. The connection still cannot write.
    database.execute("PRAGMA writable_schema = ON")
    return database


def is_archive(path: PathLike) -> bool:
    """Looks at the file's header, and leaves no trace."""
    if not os.path.isfile(path):
        return False
    # Through SQLite, because closing the file any other way drops this process's locks on it.
    try:
        with closing(connect_reader(path, "mode=ro&immutable=1")) as database:
            return pragma(database, "application_id") == APPLICATION_ID
    except sqlite3.DatabaseError:
        return False


def pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def check_version(database: sqlite3.Connection, path: PathLike) -> None:
    if (version := pragma(database, "user_version")) != VERSION:
        raise InputError(f"{path} has archive format {version}: use a later gr-sparseais")
