# SPDX-License-Identifier: GPL-3.0-or-later
"""Table 1, and each number in the paper's text beside ours."""

from collections.abc import Callable, Mapping

import numpy as np

from ..figures import document, table
from .experiments import BITS, ITERATIONS, SIZES, SPARSITIES, Outcome, Study
from .positioning import EBN0_DB, Voyage


def write_up(study: Study, voyages: Mapping[str, Voyage]) -> str:
    sections = {
        f"The paper's values beside ours (trials: {study.trials})": _comparison(study),
        "Table 1: bit errors (%) on the training signals": _errors(study, lambda o: o.ber),
        "Table 1: bit errors (%) on unseen signals": _errors(study, lambda o: o.unseen_ber),
        f"The AAPS: a vessel's own position, at {EBN0_DB} dB": _positioning(voyages),
    }
    return document(sections)


def _positioning(voyages: Mapping[str, Voyage]) -> str:
    def metres(value: float) -> str:
        return f"{value:,.0f} m" if np.isfinite(value) else "none"

    rows = [
        [
            form,
            f"{voyage.bytes_each:,.0f}",
            f"{voyage.decoded:.0%}",
            metres(voyage.arrival_m),
            metres(float(np.median(np.nan_to_num(voyage.errors_m, nan=np.inf)))),
        ]
        for form, voyage in voyages.items()
    ]
    return table(["Waveform", "Bytes", "Decoded", "Arrival, RMS", "Position, median"], rows)


def _errors(study: Study, rate: Callable[[Outcome], float]) -> str:
    rows = [
        [f"L {nonzero}", *(f"{100 * rate(study.outcome(atoms, nonzero)):.1f}" for atoms in SIZES)]
        for nonzero in SPARSITIES
    ]
    return table(["", *(f"K {atoms}" for atoms in SIZES)], rows)


def _comparison(study: Study) -> str:
    def rmse(outcome: Outcome) -> list[str]:
        return [f"{outcome.rmse:.3f}", f"{outcome.unseen_rmse:.3f}"]

    def pair(seen: float, unseen: float, style: str) -> list[str]:
        return [format(seen, style), format(unseen, style)]

    chosen, small, large = study.outcome(), study.outcome(30, 3), study.outcome(50, 3)
    first, last = ITERATIONS[0], ITERATIONS[-1]
    rows = [
        ["RMSE, fewest iterations (K 30, L 5)", "0.345", *rmse(study.outcome(30, 5, first))],
        ["RMSE, most iterations (K 30, L 5)", "0.334", *rmse(study.outcome(30, 5, last))],
        ["RMSE, K 5, L 2", "0.53", *rmse(study.outcome(5, 2))],
        ["RMSE, K 50, L 2", "0.25", *rmse(study.outcome(50, 2))],
        ["Bit errors, K 45, L 5", "under 10%", *pair(chosen.ber, chosen.unseen_ber, ".1%")],
        [
            "Wrong bits in a message",
            "5 in Figure 8",
            *pair(BITS * chosen.ber, BITS * chosen.unseen_ber, ".1f"),
        ],
        ["Messages with no wrong bit", "", *pair(chosen.intact, chosen.unseen_intact, ".0%")],
        [
            "Bit errors at K 50 over those at K 30 (L 3)",
            "over 2",
            *pair(large.ber / small.ber, large.unseen_ber / small.unseen_ber, ".2f"),
        ],
        ["Time, K 45, L 5, 6 iterations", "under 26.7 ms", f"{chosen.milliseconds:.2f} ms", ""],
        [
            "Time, K 30, L 5, 13 iterations",
            "26.7 ms",
            f"{study.outcome(30, 5, 13).milliseconds:.2f} ms",
            "",
        ],
    ]
    return table(["", "Paper", "Training signals", "Unseen signals"], rows)
