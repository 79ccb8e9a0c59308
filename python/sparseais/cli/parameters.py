# SPDX-License-Identifier: GPL-3.0-or-later
"""Kinds of value that several commands take."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from ..errors import InputError
from ..units import parse_hertz

Command = Callable[..., None]


class _Hertz(click.ParamType):
    name = "hz"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            hertz = parse_hertz(str(value))
        except InputError as error:
            self.fail(str(error), param, ctx)
        if hertz < 1000:
            self.fail(f"{hertz:g} Hz is too low; write {hertz:g}k or {hertz:g}M", param, ctx)
        if hertz > 1e11:
            self.fail(f"{hertz:g} Hz is too high for any radio", param, ctx)
        return hertz


HERTZ = _Hertz()


class FileName(click.Path):
    """Refuses the empty name that an unset shell variable gives, and "-" unless it is allowed."""

    def __init__(self, dir_okay: bool = False, **options: Any) -> None:
        super().__init__(dir_okay=dir_okay, **options)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "" or (value == "-" and not self.allow_dash):
            self.fail(f"{value!r} is not the name of a file", param, ctx)
        return super().convert(value, param, ctx)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """--help lists them in this order."""
    for option in reversed(options):
        command = option(command)
    return command
