# SPDX-License-Identifier: GPL-3.0-or-later
"""Sparse representation: the pursuit kernels, the burst codec and its blocks."""

from .pursuit import Learnt, ksvd, omp

__all__ = ["Learnt", "ksvd", "omp"]
