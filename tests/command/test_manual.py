# SPDX-License-Identifier: GPL-3.0-or-later
from pathlib import Path

import click
from gnuradio.sparseais.cli import sparseais

MANUAL = (Path(__file__).parents[2] / "docs/command.md").read_text()
CONTEXT = click.Context(sparseais)


def test_the_manual_lists_every_command():
    assert [name for name in sparseais.list_commands(CONTEXT) if f"`{name}" not in MANUAL] == []


def test_the_manual_lists_every_option_of_decode_and_listen():
    commands = [sparseais.get_command(CONTEXT, name) for name in ("decode", "listen")]
    options = [p for command in commands for p in command.params if isinstance(p, click.Option)]
    assert [
        option.name
        for option in options
        if f"`{(option.secondary_opts or option.opts)[-1]}" not in MANUAL
    ] == []
