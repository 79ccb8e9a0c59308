# SPDX-License-Identifier: GPL-3.0-or-later
"""Which bursts of an archive to take."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real

from ..errors import InputError
from ..sparseais_python import CHANNEL_HZ, Burst
from .layout import TIME


@dataclass(frozen=True)
class Selection:
    """Times are Unix times for bursts that have one, and otherwise seconds into their run.

    `since` is included and `until` is not.
    """

    mmsi: Collection[int] = ()
    channel: str | None = None
    since: float | None = None
    until: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.mmsi, Collection) or not all(map(_is_mmsi, self.mmsi)):
            raise InputError(f"mmsi is a list of whole numbers below 2**30, not {self.mmsi!r}")
        object.__setattr__(self, "mmsi", tuple(map(int, self.mmsi)))
        if self.channel not in (None, *CHANNEL_HZ):
            raise InputError(f"the channel is one of {', '.join(CHANNEL_HZ)}, not {self.channel!r}")
        if not all(time is None or _is_time(time) for time in (self.since, self.until)):
            raise InputError("since and until are numbers of seconds")
        if self.since is not None and self.until is not None and self.since > self.until:
            raise InputError("since is later than until")

    def widened(self, seconds: float) -> "Selection":
        """Every ship and channel, for this much longer at each end."""
        return Selection(
            since=None if self.since is None else self.since - seconds,
            until=None if self.until is None else self.until + seconds,
        )

    def includes(self, burst: Burst) -> bool:
        time = burst.unix_time or burst.toa_s
        return (
            (not self.mmsi or burst.mmsi in self.mmsi)
            and self.channel in (None, burst.channel)
            and (self.since is None or time >= self.since)
            and (self.until is None or time < self.until)
        )

    def condition(self) -> tuple[str, list[str | float]]:
        """An SQL expression, and the values of its parameters."""
        terms = ["1"]
        values: list[str | float] = []
        if self.mmsi:
            terms.append(f"mmsi IN ({', '.join(map(str, self.mmsi))})")
        if self.channel:
            terms.append("channel = ?")
            values.append(self.channel)
        for relation, time in ((">=", self.since), ("<", self.until)):
            if time is not None:
                terms.append(f"{TIME} {relation} ?")
                values.append(float(time))
        return " AND ".join(terms), values


def _is_mmsi(value: object) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < 1 << 30


def _is_time(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


EVERYTHING = Selection()
