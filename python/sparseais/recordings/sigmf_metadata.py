# SPDX-License-Identifier: GPL-3.0-or-later
"""From one recording's SigMF metadata to where its samples lie and when they were taken."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ..errors import InputError
from ..station import MAX_ANTENNAS
from .recording import DEFAULT_CENTER_HZ, Capture, Dataset, Hints, Recording, frame_bytes

_KINDS = {dict: "an object", list: "a list", str: "text", int: "a count", float: "a number"}


@dataclass(frozen=True)
class Extent:
    """A file, or a member of an archive."""

    path: str
    first_byte: int
    size: int


def field(parent: Any, key: str, kind: type) -> Any:
    """The value of `key`, or None if it is absent."""
    if not isinstance(parent, dict):
        raise InputError(f"not SigMF: there is no object to hold {key}")
    value: Any = parent.get(key)
    if kind in (int, float):
        if type(value) in (int, float) and 0 <= value < 2**64 and kind(value) == value:
            return kind(value)
    elif isinstance(value, kind):
        return value
    if value is not None:
        raise InputError(f"{key} must be {_KINDS[kind]}, not {value!r:.40}")
    return None


def read_metadata(title: str, metadata: Any, data: Extent, hints: Hints) -> Recording:
    header = field(metadata, "global", dict) or {}
    format = hints.format or field(header, "core:datatype", str)
    if not format:
        raise InputError("core:datatype is missing; pass --format")
    rate = hints.sample_rate or field(header, "core:sample_rate", float)
    if not rate:
        raise InputError("core:sample_rate is missing; pass --rate HZ")
    channels = field(header, "core:num_channels", int) or 1
    if channels > MAX_ANTENNAS:
        raise InputError(f"{channels} channels are more than the {MAX_ANTENNAS} allowed")

    segments = field(metadata, "captures", list) or [{}]
    starts = [field(segment, "core:sample_start", int) or 0 for segment in segments]
    if starts != sorted(starts):
        raise InputError("the captures are not in the order of their core:sample_start")
    # Indices count from core:offset, though some writers count from the file's start.
    origin = min(field(header, "core:offset", int) or 0, starts[0])
    starts = [start - origin for start in starts]
    times = _start_times(segments, starts, rate)
    centers = [hints.center_freq or field(s, "core:frequency", float) or None for s in segments]

    frame = frame_bytes(format, channels)
    end = data.first_byte + data.size - (field(header, "core:trailing_bytes", int) or 0)
    # Samples ahead of the first capture are read with it.
    bounds = [0, *starts[1:], data.size]
    captures, skipped = [], data.first_byte
    for k, (segment, time, center) in enumerate(zip(segments, times, centers, strict=True)):
        skipped += field(segment, "core:header_bytes", int) or 0
        first_byte = skipped + bounds[k] * frame
        samples = min(bounds[k + 1] - bounds[k], (end - first_byte) // frame)
        if samples > 0:
            captures.append(Capture(first_byte, samples, time, center))

    # A scan may start outside the AIS band, and come to it later.
    center = min(filter(None, centers), key=lambda hz: abs(hz - DEFAULT_CENTER_HZ), default=None)
    dataset = Dataset(data.path, format, channels, tuple(captures) or (Capture(0, 0),))
    return Recording(title, (dataset,), rate, center)


def _start_times(segments: list[Any], starts: list[int], rate: float) -> Iterator[float | None]:
    """The time of each capture's first sample. Without any date, it counts from the first."""
    indices = [field(segment, "core:global_index", int) for segment in segments]
    dates = [_unix_time(field(segment, "core:datetime", str)) for segment in segments]
    if any(index is not None for index in indices):
        # A sample count is exact, where a date is rounded or comes from another clock.
        counts = [start if i is None else i for i, start in zip(indices, starts, strict=True)]
        seconds = [(count - counts[0]) / rate for count in counts]
        origin = next((date - at for date, at in zip(dates, seconds, strict=True) if date), 0)
        if seconds == sorted(seconds) and (origin or len(segments) > 1):
            yield from (origin + at for at in seconds)
            return
    rounding = _date_rounding([date for date in dates if date])
    first_sample = dates[0] and dates[0] - starts[0] / rate
    yield first_sample
    for date, start in zip(dates[1:], starts[1:], strict=True):
        # A date that is off by no more than its rounding marks no gap.
        if not date or (first_sample and abs(date - start / rate - first_sample) < rounding):
            yield None
        else:
            first_sample = date - start / rate
            yield date


def _date_rounding(dates: list[float]) -> float:
    """Whether the dates were written to the second, the millisecond or the microsecond."""
    for digits in (0, 3):
        if all(abs(date - round(date, digits)) < 5e-7 for date in dates):
            return 10.0**-digits
    return 2e-6


def _unix_time(text: str | None) -> float | None:
    if not text:
        return None
    try:
        date = datetime.fromisoformat(text.upper())
    except ValueError:
        raise InputError(f"core:datetime {text!r:.40} is not like 2025-06-30T12:00:00Z") from None
    seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    return seconds if seconds > 0 else None
