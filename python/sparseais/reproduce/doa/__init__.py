# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper "Grid Reconfiguration Method for Off-Grid DOA Estimation"."""

from pathlib import Path

import click


@click.command("doa")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="reproduce-doa",
    show_default=True,
    help="The folder for the figures and tables.",
)
@click.option(
    "--trials",
    type=click.IntRange(1, 10_000),
    default=200,
    show_default=True,
    help="Monte Carlo trials for each point.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=1, show_default=True)
def command(output: Path, trials: int, seed: int) -> None:
    """Redo Figures 3 to 11 and Table 2 of the direction finding paper."""
    from .experiments import Experiments
    from .plots import draw_all
    from .tables import write_up

    output.mkdir(parents=True, exist_ok=True)
    experiments = Experiments(trials, seed)
    draw_all(experiments, output)
    text = write_up(experiments)
    (output / "tables.md").write_text(text, encoding="utf-8")
    click.echo(text, nl=False)
    click.echo(f"The figures are in {output}", err=True)
