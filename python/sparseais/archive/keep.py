# SPDX-License-Identifier: GPL-3.0-or-later
"""How much of an archive to keep, and ages as people write them."""

import re
from dataclasses import dataclass

from ..errors import InputError

#: The shipped dictionary, the tables and the log would fill much of anything smaller.
LEAST_BYTES = 1_000_000

_DAY_S = 86_400
_SECONDS = {
    name: seconds
    for names, seconds in (
        ("s sec second seconds", 1),
        ("m min minute minutes", 60),
        ("h hour hours", 3600),
        ("d day days", _DAY_S),
        ("w week weeks", 7 * _DAY_S),
        ("month months", 31 * _DAY_S),
        ("y year years", 366 * _DAY_S),
    )
    for name in names.split()
}
_BYTES = {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_QUANTITY = re.compile(r"(\d{1,15}(?:\.\d+)?)\s*([a-z]+)")


@dataclass(frozen=True)
class Keep:
    """The oldest bursts are deleted beyond this age, or this size of the archive's files."""

    seconds: float | None = None
    bytes: float | None = None

    def __post_init__(self) -> None:
        if self.seconds is not None and not self.seconds >= 1:
            raise InputError("the least age to keep is 1s")
        if self.bytes is not None and not self.bytes >= LEAST_BYTES:
            raise InputError("the least size to keep is 1MB")


def parse_keep(text: str | Keep) -> Keep:
    """An age such as 30d, a size such as 20GB, or both with a comma between."""
    if isinstance(text, Keep):
        return text
    limits: dict[str, float] = {}
    for part in str(text).split(","):
        seconds, size = parse_age(part), _quantity(part, _BYTES)
        if seconds is not None and size is not None:
            raise InputError(f"{part!r} is ambiguous: write min, months or MB")
        name, limit = ("seconds", seconds) if size is None else ("bytes", size)
        if limit is None or name in limits:
            raise InputError(f"{text!r} is not an age (30d), a size (20GB) or both (30d,20GB)")
        limits[name] = limit
    return Keep(**limits)


def parse_age(text: str) -> float | None:
    """Seconds, or None if it is no age."""
    return _quantity(text, _SECONDS)


def _quantity(text: str, units: dict[str, int]) -> float | None:
    match = _QUANTITY.fullmatch(text.strip().lower())
    return float(match[1]) * units[match[2]] if match and match[2] in units else None
