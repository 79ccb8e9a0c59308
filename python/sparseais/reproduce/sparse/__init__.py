# SPDX-License-Identifier: GPL-3.0-or-later
"""Huai and Zhang, "A novel sparse representation algorithm for AIS real-time signals" (2018)."""

from pathlib import Path

import click


@click.command("sparse")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="reproduce-sparse",
    show_default=True,
    help="The folder for the figures and tables.",
)
@click.option(
    "--trials",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    help="Sets of 64 signals to average over.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=1, show_default=True)
def command(output: Path, trials: int, seed: int) -> None:
    """Redo Figures 2 and 5 to 8 and Table 1 of the sparse representation paper."""
    from .experiments import Study
    from .plots import draw_all
    from .tables import write_up

    output.mkdir(parents=True, exist_ok=True)
    study = Study(trials, seed)
    draw_all(study, output)
    text = write_up(study)
    (output / "tables.md").write_text(text, encoding="utf-8")
    click.echo(text, nl=False)
    click.echo(f"The figures are in {output}", err=True)
