# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated scenes with known truth: in memory, as recordings, and scored."""

from typing import Any

from .arrays import circle, line
from .scenes import Simulation, simulate
from .scoring import Score, score

__all__ = [
    "Score",
    "Simulation",
    "circle",
    "line",
    "score",
    "simulate",
    "simulate_network",
    "slotted_log",
]


def simulate_network(*args: Any, **options: Any) -> Any:
    """A scene for each of several stations: see `networks.simulate_network`."""
    # It needs the hub's package, which is slow to load.
    from . import networks

    return networks.simulate_network(*args, **options)


def slotted_log(*args: Any, **options: Any) -> Any:
    """A log's (payload, channel, slot) in order of slot: see `replay.slotted_log`."""
    # It needs pyais, which is slow to load.
    from . import replay

    return replay.slotted_log(*args, **options)
