# SPDX-License-Identifier: GPL-3.0-or-later
"""From one recording's SigMF metadata to where its samples lie and when they were taken."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ..errors import InputError
from ..station import MAX_ANTENNAS
from .dates import RECORDER_S, ROUNDED_S, SECOND_NS, Date, date_at, date_of
from .recording import DEFAULT_CENTER_HZ, Capture, Dataset, Hints, Recording, frame_bytes

_KINDS = {dict: "an object", list: "a list", str: "text", int: "a count", float: "a number"}
_DIGITS_PAST_MICROSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})")
_LONGEST_GAP_S = 1e8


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
    dates = _start_dates(segments, starts, rate)
    centers = [hints.center_freq or field(s, "core:frequency", float) or None for s in segments]

    frame = frame_bytes(format, channels)
    end = data.first_byte + data.size - (field(header, "core:trailing_bytes", int) or 0)
    # Samples ahead of the first capture are read with it.
    bounds = [0, *starts[1:], data.size]
    captures, skipped = [], data.first_byte
    for k, (segment, date, center) in enumerate(zip(segments, dates, centers, strict=True)):
        skipped += field(segment, "core:header_bytes", int) or 0
        first_byte = skipped + bounds[k] * frame
        samples = min(bounds[k + 1] - bounds[k], (end - first_byte) // frame)
        if samples > 0:
            captures.append(Capture(first_byte, samples, date, center))

    # A scan may start outside the AIS band, and come to it later.
    center = min(filter(None, centers), key=lambda hz: abs(hz - DEFAULT_CENTER_HZ), default=None)
    dataset = Dataset(data.path, format, channels, tuple(captures) or (Capture(0, 0),))
    return Recording(title, (dataset,), rate, center)


def _start_dates(segments: list[Any], starts: list[int], rate: float) -> Iterator[Date | None]:
    """The date of each capture's first sample. Without any, time counts from the first."""
    indices = [field(segment, "core:global_index", int) for segment in segments]
    times = [_unix_ns(field(segment, "core:datetime", str)) for segment in segments]
    rounding_ns = _rounding_ns([time for time in times if time])
    sigma_s = ROUNDED_S if rounding_ns == SECOND_NS else RECORDER_S

    def duration_ns(samples: int) -> int:
        return round(min(abs(samples) / rate, _LONGEST_GAP_S) * SECOND_NS)

    if any(index is not None for index in indices):
        # A sample count is exact, where a date is rounded or comes from another clock.
        counts = [start if i is None else i for i, start in zip(indices, starts, strict=True)]
        elapsed = [duration_ns(count - counts[0]) for count in counts]
        origin = next((time - at for time, at in zip(times, elapsed, strict=True) if time), 0)
        if counts == sorted(counts) and origin >= 0 and (origin or len(segments) > 1):
            yield from (Date(origin + at, sigma_s) for at in elapsed)
            return
    first_sample = times[0] and times[0] - duration_ns(starts[0])
    yield date_at(first_sample, sigma_s)
    for time, start in zip(times[1:], starts[1:], strict=True):
        implied = time - duration_ns(start)
        # A date that is off by no more than its rounding marks no gap.
        if not time or (first_sample and abs(implied - first_sample) < rounding_ns):
            yield None
        else:
            first_sample = implied
            yield Date(time, sigma_s)


def _rounding_ns(times: list[int]) -> int:
    """Whether the dates were written to the second, the millisecond or the microsecond."""
    for step in (SECOND_NS, 10**6):
        if not any(time % step for time in times):
            return step
    return 2000


def _unix_ns(text: str | None) -> int:
    """Zero if there is no date."""
    if not text:
        return 0
    try:
        moment = datetime.fromisoformat(text.upper())
        date = date_of(moment.replace(tzinfo=moment.tzinfo or UTC), 0)
    except (ValueError, OverflowError):
        raise InputError(f"core:datetime {text!r:.40} is not like 2025-06-30T12:00:00Z") from None
    finer = _DIGITS_PAST_MICROSECONDS.search(text)
    return date.unix_ns + (int(finer[1].ljust(3, "0")) if finer else 0) if date else 0
