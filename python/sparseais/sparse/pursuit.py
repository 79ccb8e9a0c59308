# SPDX-License-Identifier: GPL-3.0-or-later
"""Orthogonal matching pursuit and K-SVD, on real or complex signals."""

from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import whole
from ..errors import InputError
from ..sparseais_python import run_ksvd, run_omp


@dataclass(frozen=True)
class Learnt:
    """What `ksvd` gives."""

    dictionary: NDArray[Any]
    """Atoms of unit norm, in columns."""
    errors: NDArray[np.float64]
    """The root mean square residual per entry, in each iteration."""


def omp(D: ArrayLike, Y: ArrayLike, n_nonzero: int | None = None, tol: float | None = None) -> Any:
    """Codes the columns of `Y` on the columns of `D`, and gives a SciPy matrix, atoms by signals.

    A signal gets `n_nonzero` atoms, or fewer once its squared residual norm is at most `tol` or no
    atom can lower it. With neither given it gets a tenth of the atoms. Atoms may have any norm.
    The work is in single precision if both arrays are.
    """
    atoms, signals = _matrices(D=D, Y=Y)
    if len(atoms) != len(signals):
        raise InputError(
            f"D has {len(atoms)} rows and Y has {len(signals)}: atoms and signals go in columns"
        )
    count = atoms.shape[1]
    if n_nonzero is None:
        n_nonzero = max(1, count // 10 if tol is None else count)
    weights, chosen, starts = run_omp(
        atoms, signals, whole("n_nonzero", n_nonzero), _tolerance(tol)
    )
    index_type = np.int32 if len(weights) < 2**31 else np.int64
    codes = copy(_empty_codes(count, signals.shape[1]))
    codes.data = weights
    codes.indices, codes.indptr = chosen.astype(index_type, copy=False), starts.astype(index_type)
    return codes


@lru_cache(maxsize=4)
def _empty_codes(atoms: int, signals: int) -> Any:
    """To copy and fill: SciPy's constructor takes as long to check a signal as we to code it."""
    from scipy.sparse import csc_matrix

    return csc_matrix((atoms, signals))


def ksvd(
    Y: ArrayLike,
    n_atoms: int,
    n_nonzero: int,
    iterations: int = 10,
    tol: float | None = None,
    seed: int = 0,
    exact: bool = False,
) -> Learnt:
    """Learns `n_atoms` atoms of which `n_nonzero` describe each column of `Y`.

    It stops after `iterations` passes over `Y`, or once a pass's error is at most `tol`. By default
    it works in growing batches and replaces poor atoms; `exact` is K-SVD as first published.
    """
    (signals,) = _matrices(Y=Y)
    atoms, errors = run_ksvd(
        signals,
        whole("n_atoms", n_atoms),
        whole("n_nonzero", n_nonzero),
        whole("iterations", iterations),
        _tolerance(tol),
        whole("seed", seed, least=0),
        bool(exact),
    )
    return Learnt(atoms.reshape(n_atoms, -1).T, errors)


def _matrices(**given: ArrayLike) -> list[NDArray[Any]]:
    arrays = [np.asarray(value) for value in given.values()]
    for name, array in zip(given, arrays, strict=True):
        if array.dtype.kind not in "biufc" or array.ndim not in (1, 2):
            raise InputError(f"{name} must be a vector or a matrix of numbers")
    common = np.result_type(np.float32, *(array.dtype for array in arrays))
    if common.char not in "fdFD":
        raise InputError(f"{common} is not supported: use single or double precision")
    return [np.asfortranarray(a[:, None] if a.ndim == 1 else a, common) for a in arrays]


def _tolerance(tol: object) -> float:
    if tol is None:
        return 0.0
    if not isinstance(tol, Real) or not float(tol) >= 0:
        raise InputError(f"tol must be a number from 0 up, not {tol!r}")
    return float(tol)
