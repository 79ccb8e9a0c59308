# SPDX-License-Identifier: GPL-3.0-or-later
"""Figures 3 to 11."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..figures import panels
from . import printed
from .experiments import CLOSE_DEG, INTERVALS_DEG, SNRS_DB, STEPS, Curves, Experiments

STYLES = {
    "GRDOA": "C0o-",
    "RSBL": "C3*-",
    "OGSBI": "C4s-",
    "GEDOA": "C1^-",
    "l1-SVD": "C5v-",
    "root-MUSIC": "C9x-",
    "fast": "C2D-",
    "Bayesian bound": "k:",
    "stochastic bound": "k--",
}
INTERVAL = "initial grid interval (degrees)"
MSE = "MSE ± its standard error (square degrees)"
TIME = "CPU seconds for 200 trials"


def draw_all(experiments: Experiments, folder: Path) -> None:
    _spectra(experiments.close_pair, folder)

    with panels(folder / "figure-6.png", "Figure 6: error by grid interval", 1, 2) as both:
        for axes, (snr_db, curves) in zip(both, experiments.by_interval.items(), strict=True):
            _lines(axes, INTERVALS_DEG, curves, "mse", INTERVAL, title=f"SNR {snr_db} dB")
    with panels(folder / "figure-7.png", "Figure 7: time by grid interval, 10 dB") as (axes,):
        _lines(axes, INTERVALS_DEG, experiments.by_interval[10], "seconds", INTERVAL)

    for number, what, figure in ((8, "error", "mse"), (9, "time", "seconds")):
        with panels(folder / f"figure-{number}.png", f"Figure {number}: {what} by step") as (axes,):
            _lines(axes, STEPS, experiments.by_step, figure, "step")
            axes.set(yscale="linear", ylim=(0, 1.3 * axes.get_ylim()[1]))

    for number, (kind, curves) in enumerate(experiments.by_snr.items(), 10):
        title = f"Figure {number}: error by SNR, {kind} sources"
        with panels(folder / f"figure-{number}.png", title, size=(7, 4.4)) as (axes,):
            _lines(axes, SNRS_DB, curves, "mse", "SNR (dB)")


def _lines(
    axes: Any, x: Sequence[float], curves: Curves, figure: str, label: str, title: str = ""
) -> None:
    for name, scores in curves.items():
        values = [getattr(score, figure) for score in scores]
        style = STYLES.get(name, "o-")
        (line,) = axes.semilogy(x, values, style, label=name, markersize=4, linewidth=1)
        if figure == "mse" and scores[0].mse_error is not None:
            errors = [score.mse_error for score in scores]
            axes.errorbar(x, values, errors, fmt="none", color=line.get_color(), linewidth=1)
    # A bar that one wild trial has stretched to nearly zero must not set the scale.
    axes.set_ylim(bottom=0.7 * min(getattr(s, figure) for c in curves.values() for s in c) or None)
    axes.set(xlabel=label, ylabel=MSE if figure == "mse" else TIME, title=title, xticks=x)
    axes.legend(fontsize="small", ncols=2)


def _spectra(estimates: dict[str, Any], folder: Path) -> None:
    history = estimates["GRDOA"].history
    marks = ((printed.FIRST_PEAK,), (printed.FIRST_NEW_POINT_UPDATED,))
    with panels(folder / "figure-3.png", "Figure 3: the spectrum before fission", 1, 2) as both:
        for number, axes in enumerate(both):
            _spectrum(axes, history[number].grid_deg, history[number].spectrum, "GRDOA")
            _finish(axes, marks[number], (-90, 90), f"iteration {number + 1}")

    fine = next(n for n, iteration in enumerate(history) if iteration.fine)
    last = history[fine - 1]
    title = "Figure 4: the end of the initial estimation"
    with panels(folder / "figure-4.png", title, size=(7, 3.4)) as (axes,):
        _spectrum(axes, last.grid_deg, last.spectrum, "GRDOA")
        kept = np.argmin(abs(last.grid_deg - history[fine].grid_deg[:, None]), axis=1)
        levels = last.spectrum[kept] / last.spectrum.max()
        axes.plot(
            last.grid_deg[kept], levels, "C1s", fillstyle="none", markersize=9, label="selected"
        )
        axes.set_yscale("log")
        _finish(axes, printed.NEW_POINTS, (-90, 90))

    title = "Figure 5: two sources in one grid interval"
    with panels(folder / "figure-5.png", title, size=(7, 3.4)) as (axes,):
        for name in ("GRDOA", "RSBL"):
            final = estimates[name].history[-1]
            _spectrum(axes, final.grid_deg, final.spectrum, name)
        _spectrum(axes, estimates["fast"].angles_deg, estimates["fast"].powers, "fast")
        _finish(axes, printed.ANGLES["GRDOA"], (5, 25))


def _spectrum(axes: Any, grid_deg: Any, powers: Any, name: str) -> None:
    colour, marker = STYLES[name][:2], STYLES[name][:3]
    axes.stem(
        grid_deg,
        powers / powers.max(),
        linefmt=f"{colour}-",
        markerfmt=marker,
        basefmt=" ",
        label=name,
    )


def _finish(
    axes: Any, printed_deg: Sequence[float], limits: tuple[int, int], title: str = ""
) -> None:
    edge = {"transform": axes.get_xaxis_transform(), "clip_on": False}
    axes.vlines(CLOSE_DEG, 0, 1, "k", ":", linewidth=1, label="sources", **edge)
    axes.plot(printed_deg, [1] * len(printed_deg), "kv", label="printed in the paper", **edge)
    axes.set(xlim=limits, xlabel="angle (degrees)", ylabel="normalised mean power", title=title)
    axes.legend(fontsize="small", loc="upper left")
