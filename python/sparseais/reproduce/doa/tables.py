# SPDX-License-Identifier: GPL-3.0-or-later
"""Our numbers beside the paper's, as Markdown."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..figures import document, table
from . import printed
from .experiments import INTERVALS_DEG, SNRS_DB, STEPS, Curves, Experiments, Score


def write_up(experiments: Experiments) -> str:
    shares = experiments.shares_told_apart
    sections = {
        "Figures 3 to 5: sources at 14 and 17 degrees, one trial": _close_pair(experiments),
        f"The same over {experiments.trials} trials: both angles within 1.5 degrees": table(
            list(shares), [[f"{share:.0%}" for share in shares.values()]]
        ),
        **{
            f"Figure 6: MSE in square degrees at {snr} dB": _errors(
                "interval", INTERVALS_DEG, curves
            )
            for snr, curves in experiments.by_interval.items()
        },
        "Figure 8: MSE at 10 dB": _errors("step", STEPS, experiments.by_step),
        **{
            f"Figure {number}: MSE, {kind} sources": _errors("SNR (dB)", SNRS_DB, curves)
            for number, (kind, curves) in enumerate(experiments.by_snr.items(), 10)
        },
        "Table 2: CPU seconds for 200 trials at 10 dB": _times(experiments),
    }
    return document(sections)


def _listed(degrees: Iterable[float]) -> str:
    return ", ".join(f"{value:.2f}" for value in degrees)


def _clear_peaks(estimate: Any) -> list[float]:
    """Asked for two sources, a method that sees one adds a ripple of the noise."""
    return list(estimate.angles_deg[estimate.powers > estimate.powers.max() / 100])


def _close_pair(experiments: Experiments) -> str:
    estimates = experiments.close_pair
    history = estimates["GRDOA"].history
    first, second = history[:2]
    initial = [iteration for iteration in history if not iteration.fine]
    new = np.argmax(np.min(abs(second.grid_deg[:, None] - first.grid_deg), axis=1))
    rows = [
        (
            "strongest point, iteration 1",
            [printed.FIRST_PEAK],
            [first.grid_deg[np.argmax(first.spectrum)]],
        ),
        ("new point, iteration 2", [printed.FIRST_NEW_POINT_UPDATED], [second.grid_deg[new]]),
        *(
            (f"{name}'s estimate", printed.ANGLES.get(name, ()), _clear_peaks(estimate))
            for name, estimate in estimates.items()
        ),
    ]
    counts = [
        ("new points", len(printed.NEW_POINTS), len(initial[-1].grid_deg) - len(first.grid_deg)),
        ("points selected", printed.POINTS_SELECTED, len(history[-1].grid_deg)),
    ]
    return table(
        ["", "paper", "ours"],
        [
            *([name, str(theirs), str(ours)] for name, theirs, ours in counts),
            *([name, _listed(theirs), _listed(ours)] for name, theirs, ours in rows),
        ],
    )


def _with_error(score: Score) -> str:
    return f"{score.mse:.3g}" + ("" if score.mse_error is None else f" ± {score.mse_error:.2g}")


def _errors(heading: str, x: Sequence[float], curves: Curves) -> str:
    rows = [
        [f"{value:g}", *(_with_error(scores[n]) for scores in curves.values())]
        for n, value in enumerate(x)
    ]
    return table([heading, *curves], rows)


def _times(experiments: Experiments) -> str:
    at_10_db = {name: scores[-1] for name, scores in experiments.by_snr["uncorrelated"].items()}
    rows = []
    for name, by_interval in printed.SECONDS.items():
        ours = experiments.by_interval[10].get(name, [at_10_db[name]])
        for (interval, theirs), score in zip(by_interval.items(), ours, strict=True):
            rows.append([name, str(interval), f"{theirs:g}", f"{score.seconds:.3g}"])
    rows += [[name, "", "", f"{at_10_db[name].seconds:.3g}"] for name in ("root-MUSIC", "fast")]
    note = "l1-SVD and root-MUSIC run in NumPy, the others in C++, and the paper's in MATLAB."
    return f"{table(['method', 'interval', 'paper', 'ours'], rows)}\n\n{note}"
