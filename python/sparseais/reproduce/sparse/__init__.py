# SPDX-License-Identifier: GPL-3.0-or-later
"""Huai and Zhang, "A novel sparse representation algorithm for AIS real-time signals" (2018)."""

from pathlib import Path

from ..command import paper_command


@paper_command(
    "sparse",
    trials=10,
    trials_help="Sets of 64 signals to average over.",
    figures=(1, 2, 5, 6, 7, 8),
    heading="The paper's values beside ours",
)
def command(output: Path, trials: int, seed: int) -> str:
    """Redo the sparse representation paper: Figures 2 and 5 to 8, Table 1, and its AAPS."""
    from .experiments import Study
    from .plots import draw_all
    from .positioning import sail
    from .tables import write_up

    study, voyages = Study(trials, seed), sail(seed)
    draw_all(study, voyages, output)
    return write_up(study, voyages)
