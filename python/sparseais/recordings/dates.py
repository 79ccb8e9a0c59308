# SPDX-License-Identifier: GPL-3.0-or-later
"""When a recording says that it was made, and how far to believe it."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

SECOND_NS = 10**9
#: A date in whole seconds.
ROUNDED_S = 1.0
#: A finer one is still a PC's clock, read once the first buffer has come.
RECORDER_S = 0.1
#: A date whose time zone is a guess.
UNZONED_S = 3600.0

_EPOCH = datetime.fromtimestamp(0, UTC)


class Date(NamedTuple):
    unix_ns: int
    sigma_s: float


def date_at(unix_ns: int, sigma_s: float) -> Date | None:
    """None for what recorders write when they have no clock, and past 64 bits."""
    return Date(unix_ns, sigma_s) if 0 < unix_ns < 9 * 10**18 else None


def date_of(moment: datetime, sigma_s: float) -> Date | None:
    """A `moment` without a zone is in this machine's."""
    return date_at(1000 * ((moment.astimezone(UTC) - _EPOCH) // timedelta(microseconds=1)), sigma_s)


def best_date(*dates: Date | None) -> Date | None:
    return min(filter(None, dates), key=lambda date: date.sigma_s, default=None)
