# SPDX-License-Identifier: GPL-3.0-or-later
"""The command that each paper gets."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from ..files import protect, replacing

#: Takes the folder, the number of trials and the seed; draws the figures and gives the tables.
Redo = Callable[[Path, int, int], str]


def paper_command(
    name: str, trials: int, trials_help: str, figures: Iterable[int], heading: str
) -> Callable[[Redo], click.Command]:
    """Makes a `Redo` into a command, whose help is its docstring.

    It draws the numbered `figures`. A `heading` of its tables tells a folder that it wrote.
    """
    names = [f"figure-{number}.png" for number in figures]

    def decorate(redo: Redo) -> click.Command:
        @click.command(name, help=redo.__doc__, context_settings={"show_default": True})
        @click.option(
            "-o",
            "--output",
            type=click.Path(file_okay=False, path_type=Path),
            default=f"reproduce-{name}",
            help="The folder for the figures and tables.",
        )
        @click.option("--trials", type=click.IntRange(1, 10_000), default=trials, help=trials_help)
        @click.option("--seed", type=click.IntRange(0, 2**32), default=1)
        def command(output: Path, trials: int, seed: int) -> None:
            output.mkdir(parents=True, exist_ok=True)
            tables = output / "tables.md"
            kind = f"from `sparseais reproduce {name}`"
            protect(tables, f"## {heading}".encode(), kind, *(output / file for file in names))
            with tempfile.TemporaryDirectory() as drafts:
                text = redo(Path(drafts), trials, seed)
                # The tables vouch for the figures, so they come first.
                with replacing(tables, "w", encoding="utf-8") as file:
                    file.write(text)
                for figure in names:
                    with replacing(output / figure, "wb") as file:
                        file.write(Path(drafts, figure).read_bytes())
            click.echo(text, nl=False)
            click.echo(f"The figures are in {output}", err=True)

        made: click.Command = command
        return made

    return decorate
