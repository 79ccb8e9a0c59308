# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that choose bursts from an archive."""

import functools
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import click

from ..archive.selection import Selection
from .parameters import with_options


class _Time(click.ParamType):
    name = "time"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        # Eight digits could be a date or a count of seconds.
        if not (len(text) == 8 and text.isdigit()):
            with suppress(ValueError):
                return float(text)
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(text)
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        self.fail(f"{value!r} is neither seconds (90.0) nor a UTC time (2027-01-31T12:00)", param)


_OPTIONS = (
    click.option(
        "--mmsi",
        type=click.IntRange(0, 2**30 - 1),
        metavar="MMSI",
        multiple=True,
        help="Only this ship's bursts; may be repeated.",
    ),
    click.option(
        "--channel",
        type=click.Choice(["A", "B"], case_sensitive=False),
        help="Only this channel's bursts.",
    ),
    click.option(
        "--since",
        type=_Time(),
        help="Only from this UTC time; for a recording without a clock, seconds into it.",
    ),
    click.option("--until", type=_Time(), help="Only before this time."),
)


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them to `command` as one argument, `selection`."""

    @functools.wraps(command)
    def with_selection(*args: Any, **options: Any) -> None:
        chosen = {name: options.pop(name) for name in ("mmsi", "channel", "since", "until")}
        command(*args, selection=Selection(**chosen), **options)

    return with_options(with_selection, _OPTIONS)
