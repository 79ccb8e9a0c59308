# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper "Grid Reconfiguration Method for Off-Grid DOA Estimation"."""

from pathlib import Path

from ..command import paper_command


@paper_command(
    "doa",
    trials=200,
    trials_help="Monte Carlo trials for each point.",
    figures=range(3, 12),
    heading="Figures 3 to 5: sources at 14 and 17 degrees",
)
def command(output: Path, trials: int, seed: int) -> str:
    """Redo Figures 3 to 11 and Table 2 of the direction finding paper."""
    from .experiments import Experiments
    from .plots import draw_all
    from .tables import write_up

    experiments = Experiments(trials, seed)
    draw_all(experiments, output)
    return write_up(experiments)
