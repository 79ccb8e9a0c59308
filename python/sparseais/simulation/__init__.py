# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated scenes with known truth: in memory, as recordings, and scored."""

from .arrays import circle, line
from .scenes import Simulation, simulate
from .scoring import Score, score

__all__ = ["Score", "Simulation", "circle", "line", "score", "simulate"]
