# SPDX-License-Identifier: GPL-3.0-or-later
"""Figures 1, 2 and 5 to 8. Stars are the values that the paper's text gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..figures import panels
from .experiments import ITERATIONS, SIZES, SLOT_MS, SPARSITIES, Coded, Study, spectrum
from .positioning import PERIOD_S, SETTLING_S, Voyage, masts

_SEEN, _UNSEEN = "training signals", "unseen signals"
_PAPER = {"color": "black", "marker": "*", "markersize": 11, "linestyle": "", "label": "paper"}


def draw_all(study: Study, voyages: Mapping[str, Voyage], folder: Path) -> None:
    _positioning(folder / "figure-1.png", voyages)
    _spectra(folder / "figure-2.png", study.seed)
    _sparse_signal(folder / "figure-5.png", study)
    _by_iterations(folder / "figure-6.png", study)
    _by_size(folder / "figure-7.png", study)
    _demodulated(folder / "figure-8.png", study)


def _positioning(path: Path, voyages: Mapping[str, Voyage]) -> None:
    title = "Figure 1: the AAPS, and a vessel that finds itself in it"
    with panels(path, title, columns=3, size=(4, 3.8)) as (layout, tracks, errors):
        true, bases = next(iter(voyages.values())).true / 1e3, np.array(masts()) / 1e3
        layout.plot(bases.real, bases.imag, "k^", label="base stations")
        layout.plot(0, 0, "ks", label="station ashore")
        for axes in (layout, tracks):
            axes.plot(true.real, true.imag, "k", label="vessel")
            axes.set(xlabel="km east", ylabel="km north")
            axes.axis("equal")
        for form, voyage in voyages.items():
            if voyage.decoded:
                tracks.plot(voyage.found.real / 1e3, voyage.found.imag / 1e3, ".")
                errors.plot(
                    SETTLING_S + PERIOD_S * np.arange(len(true)), voyage.errors_m, label=form
                )
        errors.set(xlabel="seconds", ylabel="error (m)", yscale="log")
        layout.legend(loc=(0.25, 0.2), fontsize="small")
        errors.legend()


def _spectra(path: Path, seed: int) -> None:
    with panels(path, "Figure 2: power spectral density of GMSK", size=(6.5, 4)) as (axes,):
        for bt in (0.2, 0.3, 0.4, 0.5, 1):
            axes.plot(*spectrum(bt, seed), label=f"BT {bt}")
        axes.set(xlabel="frequency from the carrier (bit rates)", ylabel="dB", ylim=(-80, 3))
        axes.legend()


def _typical(coded: Coded) -> int:
    """The signal with the median number of wrong bits."""
    errors = coded.wrong.sum(axis=0)
    return int(np.argsort(errors)[len(errors) // 2])


def _examples(all_axes: list[Any], study: Study) -> list[tuple[Any, str, Coded]]:
    return list(zip(all_axes, (_SEEN, _UNSEEN), study.run(0)[1:], strict=True))


def _sparse_signal(path: Path, study: Study) -> None:
    title = "Figure 5: a signal and its sparse form (K 45, L 5)"
    with panels(path, title, rows=2, size=(10, 2.4)) as all_axes:
        for axes, name, coded in _examples(all_axes, study):
            column = _typical(coded)
            axes.plot(coded.signals.noisy[:, column], color="silver", label="signal")
            axes.plot(coded.rebuilt[:, column], label="sparse form")
            axes.set(title=f"the median of the {name}", xlabel="bit", ylim=(-0.8, 2.3))
        all_axes[0].legend(ncols=2, loc="upper right")


def _demodulated(path: Path, study: Study) -> None:
    title = "Figure 8: bits demodulated from the sparse form (the paper shows 5 wrong)"
    with panels(path, title, rows=2, size=(10, 2.2)) as all_axes:
        for axes, name, coded in _examples(all_axes, study):
            column = _typical(coded)
            wrong = np.flatnonzero(coded.wrong[:, column])
            axes.plot(coded.signals.bits[:, column], drawstyle="steps-mid", label="sent")
            heard = coded.rebuilt[:, column] > 0.5
            axes.plot(heard, "r--", drawstyle="steps-mid", linewidth=1, label="demodulated")
            axes.plot(wrong, np.full(len(wrong), -0.15), "kx", label="wrong")
            axes.set(title=f"the median of the {name}: {len(wrong)} wrong", xlabel="bit")
            axes.set(ylim=(-0.3, 1.6), yticks=(0, 1))
        all_axes[0].legend(ncols=3, loc="upper right")


def _time_axes(axes: Any) -> None:
    axes.axhline(SLOT_MS, color="orange", linestyle="--", label="one slot")
    axes.set(ylabel="time (ms)", yscale="log", ylim=(0.05, 50))


def _by_iterations(path: Path, study: Study) -> None:
    outcomes = [study.outcome(30, 5, count) for count in ITERATIONS]
    with panels(path, "Figure 6: iterations (K 30, L 5)", columns=2) as (times, errors):
        times.plot(ITERATIONS, [outcome.milliseconds for outcome in outcomes], label="ours")
        times.plot(13, SLOT_MS, **_PAPER)
        _time_axes(times)
        errors.plot(ITERATIONS, [outcome.rmse for outcome in outcomes], label=_SEEN)
        errors.plot(ITERATIONS, [outcome.unseen_rmse for outcome in outcomes], label=_UNSEEN)
        errors.axhspan(0.334, 0.345, color="black", alpha=0.25, label="paper's range")
        errors.set(ylabel="RMSE")
        for axes in (times, errors):
            axes.set(xlabel="iterations", xticks=(1, 5, 10, 15, 20))
            axes.legend()


def _by_size(path: Path, study: Study) -> None:
    title = "Figure 7: dictionary size K and sparsity L (dashed: unseen signals)"
    with panels(path, title, rows=4, columns=2, size=(5.2, 2.8)) as all_axes:
        for iterations, times, errors in zip(
            (6, 8, 10, 12), all_axes[::2], all_axes[1::2], strict=True
        ):
            for nonzero in SPARSITIES:
                outcomes = [study.outcome(atoms, nonzero, iterations) for atoms in SIZES]
                colour = f"C{nonzero - SPARSITIES[0]}"
                times.plot(SIZES, [o.milliseconds for o in outcomes], colour, label=f"L {nonzero}")
                errors.plot(SIZES, [o.rmse for o in outcomes], colour)
                errors.plot(SIZES, [o.unseen_rmse for o in outcomes], colour + "--", linewidth=1)
            _time_axes(times)
            errors.set(ylabel="RMSE")
            for axes in (times, errors):
                axes.set(title=f"{iterations} iterations", xlabel="K")
        all_axes[0].legend(ncols=4, fontsize="small", loc=(0.02, 0.66))
        all_axes[1].plot((5, 50), (0.53, 0.25), **(_PAPER | {"label": "paper, L 2"}))
        all_axes[1].legend()
