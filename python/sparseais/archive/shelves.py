# SPDX-License-Identifier: GPL-3.0-or-later
"""The archive's index, which is written once for each 4,096 bursts.

An SQL index would rewrite a page or two for every burst, and wear out an SD card. A shelf is a run
of burst numbers. Once it is full, its times and ships are noted. Bursts past the last noted shelf
are searched one by one, so a search is right however far the notes have got.
"""

import math
import sqlite3

from .layout import TIME
from .selection import Selection

SHELF = 4096
#: The first number that is on no noted shelf.
UNSHELVED = f"(SELECT coalesce((max(shelf) + 1) * {SHELF}, 0) FROM shelves)"
#: The Unix time from which a burst's age counts. Without a clock, its run's start stands in.
HEARD = """(CASE unix_time WHEN 0 THEN (SELECT started FROM runs WHERE runs.id = run) + toa_s
    ELSE unix_time END)"""
#: The first number on a noted shelf.
FIRST_SHELVED = f"(SELECT min(shelf) * {SHELF} FROM shelves)"

_LAST_ID = 2**63 - 1
_ON_SHELF = f"FROM bursts NOT INDEXED WHERE id BETWEEN :n * {SHELF} AND :n * {SHELF} + {SHELF - 1}"


def next_id(database: sqlite3.Connection) -> int:
    """Never one on a noted shelf, even if its bursts have been deleted."""
    query = f"SELECT max(coalesce((SELECT max(id) FROM bursts), 0) + 1, {UNSHELVED})"
    return int(database.execute(query).fetchone()[0])


def due(database: sqlite3.Connection) -> int | None:
    """The first full shelf that is not noted yet."""
    query = f"""SELECT (SELECT min(id) FROM bursts WHERE id >= {UNSHELVED}) / {SHELF},
        (SELECT max(id) FROM bursts) / {SHELF}"""
    first, open_shelf = database.execute(query).fetchone()
    return int(first) if first is not None and first < open_shelf else None


def note(database: sqlite3.Connection, most: int) -> None:
    """Notes up to so many full shelves. Call it within a transaction."""
    for _ in range(most):
        if (shelf := due(database)) is None:
            return
        database.execute(
            f"""INSERT INTO shelves
            SELECT :n, min({TIME} + 0), max({TIME} + 0), min({HEARD}) {_ON_SHELF}""",
            {"n": shelf},
        )
        database.execute(
            f"""INSERT OR REPLACE INTO shelf_ships SELECT :n, mmsi, json_group_array(id % {SHELF})
            {_ON_SHELF} AND mmsi IS NOT NULL GROUP BY mmsi""",
            {"n": shelf},
        )


def delete_heard_before(database: sqlite3.Connection, unix_time: float) -> tuple[int, bool]:
    """Deletes such bursts from one shelf. Gives how many, and whether others may have more."""
    row = database.execute("SELECT shelf FROM shelves WHERE oldest < ?", [unix_time]).fetchone()
    if row is None:
        query = f"DELETE FROM bursts WHERE id >= {UNSHELVED} AND {HEARD} < ?"
        return database.execute(query, [unix_time]).rowcount, False
    values = {"n": row[0], "time": unix_time}
    count = database.execute(f"DELETE {_ON_SHELF} AND {HEARD} < :time", values).rowcount
    left, oldest = database.execute(f"SELECT count(*), min({HEARD}) {_ON_SHELF}", values).fetchone()
    if left:
        database.execute("UPDATE shelves SET oldest = ? WHERE shelf = ?", [oldest, row[0]])
    else:
        _forget(database, row[0], row[0])
    return count, True


def delete_first(database: sqlite3.Connection, count: int) -> int:
    """Deletes the bursts that were written first, and gives how many there were."""
    query = "SELECT max(id) FROM (SELECT id FROM bursts ORDER BY id LIMIT ?)"
    if (last := database.execute(query, [count]).fetchone()[0]) is None:
        return 0
    _forget(database, 0, (last + 1) // SHELF - 1)
    return database.execute("DELETE FROM bursts WHERE id <= ?", [last]).rowcount


def narrow(selection: Selection) -> bool:
    """Whether the shelves can speed up this search."""
    return bool(selection.mmsi) or selection.since is not None or selection.until is not None


def places(selection: Selection) -> tuple[str, list[str | float]]:
    """A query, with its values, for runs of numbers that hold all of the selected bursts."""
    if selection.mmsi:
        number = f"shelf * {SHELF} + value"
        columns = f"{number} AS first_id, {number} AS last_id"
        tables = "shelves CROSS JOIN shelf_ships USING (shelf) CROSS JOIN json_each(places)"
        ships = f"AND ship IN ({', '.join(map(str, selection.mmsi))})"
    else:
        columns = f"shelf * {SHELF} AS first_id, shelf * {SHELF} + {SHELF - 1} AS last_id"
        tables, ships = "shelves", ""
    return (
        f"""SELECT {columns} FROM {tables} WHERE latest >= ? AND earliest < ? {ships}
        UNION ALL SELECT {UNSHELVED}, {_LAST_ID}""",
        [
            -math.inf if selection.since is None else float(selection.since),
            math.inf if selection.until is None else float(selection.until),
        ],
    )


def _forget(database: sqlite3.Connection, first: int, last: int) -> None:
    for table in ("shelves", "shelf_ships"):
        database.execute(f"DELETE FROM {table} WHERE shelf BETWEEN ? AND ?", [first, last])
