# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais demo`"""

import tempfile
from pathlib import Path

import click

from ...demo import tell_story


@click.command("demo")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(0, 2**63), default=1, help="Picks another harbour.")
def command(folder: Path | None, seed: int) -> None:
    """Receive a simulated harbour on five antennas, then by a network, and show what was found.

    The archives and the maps go to FOLDER, by default a new temporary one.
    """
    folder = folder or Path(tempfile.mkdtemp(prefix="sparseais-demo-"))
    for heading, lines in tell_story(folder, seed):
        click.secho(heading, bold=True)
        click.echo("".join(f"  {line}\n" for line in lines))
