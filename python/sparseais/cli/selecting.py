# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that choose bursts from an archive."""

import functools
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import click

from ..archive.keep import parse_age
from ..archive.selection import Selection
from ..sparseais_python import CHANNEL_HZ
from .parameters import with_options


class _Time(click.ParamType):
    name = "time"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        if (age_s := parse_age(text.removeprefix("-").removesuffix(" ago"))) is not None:
            return time.time() - age_s
        # Eight digits could be a date or a count of seconds.
        if not (len(text) == 8 and text.isdigit()):
            with suppress(ValueError):
                return float(text)
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(text)
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        self.fail(
            f"{value!r} is not an age (24h), a UTC time (2027-01-31T12:00) or seconds (90.0)", param
        )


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
        type=click.Choice(list(CHANNEL_HZ), case_sensitive=False),
        help="Only this channel's bursts.",
    ),
    click.option(
        "--since",
        type=_Time(),
        help="Only from this UTC time or this long ago (24h); without a clock, seconds into a run.",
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
