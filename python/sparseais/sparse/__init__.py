# SPDX-License-Identifier: GPL-3.0-or-later
"""Sparse representation: the pursuit kernels, the burst codec and its blocks."""

from ..sparseais_python import Code, Dictionary
from .coding import decode, encode, load_dictionary
from .demod_sink import demodulate, sparse_demod_sink
from .encoder import sparse_encoder
from .measures import arrival_by_correlation
from .pursuit import Learnt, ksvd, omp
from .scope import burst_scope

__all__ = [
    "Code",
    "Dictionary",
    "Learnt",
    "arrival_by_correlation",
    "burst_scope",
    "decode",
    "demodulate",
    "encode",
    "ksvd",
    "load_dictionary",
    "omp",
    "sparse_demod_sink",
    "sparse_encoder",
]
