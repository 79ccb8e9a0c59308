# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import sparseais
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import orthogonal_mp

TYPES = [np.float32, np.float64, np.complex64, np.complex128]


def normal(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def planted(length, atoms, nonzero, count, dtype=np.float64, noise=0.01):
    rng = np.random.default_rng(5)
    dictionary = normal(rng, (length, atoms), dtype)
    dictionary /= np.linalg.norm(dictionary, axis=0)
    picks = dictionary[:, rng.integers(atoms, size=(count, nonzero))]
    signals = (picks * normal(rng, (count, nonzero), dtype)).sum(axis=2)
    return dictionary, signals + noise * normal(rng, signals.shape, dtype)


@pytest.mark.parametrize("dtype", TYPES[:2])
@pytest.mark.parametrize("count", [1, 100])
def test_omp_picks_scikit_learns_atoms(dtype, count):
    atoms, signals = planted(37, 101, 5, count, dtype)
    wanted = orthogonal_mp(atoms.astype(float), signals.astype(float), n_nonzero_coefs=5)
    wanted = wanted.reshape(101, count)
    codes = sparseais.omp(atoms, signals, n_nonzero=5)
    assert codes.dtype == dtype and codes.has_canonical_format
    np.testing.assert_array_equal(codes.toarray() != 0, wanted != 0)
    np.testing.assert_allclose(codes.toarray(), wanted, atol=1e-4)


def test_omp_stops_by_residual_as_scikit_learn_does():
    atoms, signals = planted(32, 64, 4, 50)
    codes = sparseais.omp(atoms, signals, tol=0.02).toarray()
    np.testing.assert_allclose(codes, orthogonal_mp(atoms, signals, tol=0.02), atol=1e-9)
    assert sparseais.omp(atoms, signals, n_nonzero=2, tol=0.02).getnnz(axis=0).max() == 2
    assert sparseais.omp(atoms, signals, tol=1e3).nnz == 0


@given(
    st.sampled_from(TYPES),
    st.integers(1, 40),
    st.integers(1, 70),
    st.integers(1, 6),
    st.integers(0, 25),
)
def test_omp_leaves_a_residual_orthogonal_to_its_atoms(dtype, length, count, nonzero, signals):
    rng = np.random.default_rng(length)
    atoms, y = normal(rng, (length, count), dtype), normal(rng, (length, signals), dtype)
    codes = sparseais.omp(atoms, y, nonzero).toarray()
    assert ((codes != 0).sum(axis=0) == min(nonzero, length, count)).all()
    overlaps = atoms.conj().T @ (y - atoms @ codes)
    assert (abs(overlaps[codes != 0]) < 1e-2).all()


def test_each_result_is_a_sound_matrix_of_its_own():
    first, second = (sparseais.omp(np.eye(3), y, 2) for y in ([1.0, 0, 2], [0, 3j, 0]))
    for codes in (first, second):
        codes.check_format(full_check=True)
    first.resize(5, 2)
    assert (first @ [1, 1]).tolist() == [1, 0, 2, 0, 0]
    assert (second.T @ second).toarray().tolist() == [[-9]]
    assert sparseais.omp(np.eye(3), [0, 0, 1], 2).toarray().tolist() == [[0], [0], [1]]


def test_omp_recovers_complex_weights():
    atoms, _ = planted(48, 96, 1, 1, np.complex64)
    codes = sparseais.omp(atoms, atoms[:, [3, 50, 95]] @ np.array([2j, -1, 1 + 1j]), n_nonzero=3)
    assert list(codes.indices) == [3, 50, 95]
    np.testing.assert_allclose(codes.data, [2j, -1, 1 + 1j], atol=1e-5)


@pytest.mark.parametrize("dtype", TYPES)
def test_omp_passes_over_zero_signals_and_zero_or_duplicate_atoms(dtype):
    atoms = np.array([[0, 2, 2, 0], [0, 0, 0, 1], [0, 0, 0, 0]], dtype)
    signals = np.array([[0, 4, 0], [0, 3, 0], [0, 1, 1]], dtype)
    codes = sparseais.omp(atoms, signals, n_nonzero=4)
    np.testing.assert_allclose(codes.toarray().T, [[0] * 4, [0, 2, 0, 3], [0] * 4], atol=1e-6)
    assert codes.nnz == 2


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_results_do_not_depend_on_scale(scale):
    atoms, signals = planted(16, 24, 3, 200, np.complex64)
    scaled = (signals * scale).astype(np.complex64)
    wanted = sparseais.omp(atoms, signals, 3).toarray()
    np.testing.assert_allclose(sparseais.omp(atoms, scaled, 3).toarray() / scale, wanted, atol=1e-4)
    errors = [sparseais.ksvd(y, 24, 3, iterations=1).errors[0] for y in (signals, scaled)]
    assert errors[1] / scale == pytest.approx(errors[0], rel=0.05)


@pytest.mark.parametrize("dtype", TYPES)
def test_ksvd_recovers_a_planted_dictionary(dtype):
    atoms, signals = planted(20, 50, 3, 4000, dtype)
    learnt = sparseais.ksvd(signals, 50, 3, iterations=20, seed=1)
    assert learnt.dictionary.dtype == dtype and len(learnt.errors) == 20
    np.testing.assert_allclose(np.linalg.norm(learnt.dictionary, axis=0), 1, atol=1e-5)
    assert (abs(atoms.conj().T @ learnt.dictionary).max(axis=1) > 0.99).mean() >= 0.96
    assert learnt.errors[-1] < learnt.errors[0] / 3


def test_exact_ksvd_with_one_atom_is_the_first_singular_vector():
    _, signals = planted(6, 2, 2, 300, np.complex128, noise=0.3)
    left, values, _ = np.linalg.svd(signals, full_matrices=False)
    learnt = sparseais.ksvd(signals, 1, 1, iterations=2, exact=True)
    assert abs(np.vdot(left[:, 0], learnt.dictionary[:, 0])) > 0.999
    assert learnt.errors[-1] == pytest.approx(np.sqrt(sum(values[1:] ** 2) / signals.size), 1e-3)


def test_ksvd_stops_by_error_and_repeats_with_its_seed():
    _, signals = planted(20, 50, 3, 2000)
    first, again, other = (sparseais.ksvd(signals, 50, 3, 99, 0.1, seed) for seed in (1, 1, 2))
    assert first.errors[-1] <= 0.1 < first.errors[-2]
    np.testing.assert_array_equal(first.dictionary, again.dictionary)
    assert not np.array_equal(first.dictionary, other.dictionary)


def test_ksvd_copes_with_fewer_distinct_signals_than_atoms():
    signals = np.array([[1.0, 1, 0, 0], [2, 2, 0, 1], [0, 0, 0, 1]])
    learnt = sparseais.ksvd(signals, 8, 2)
    np.testing.assert_allclose(np.linalg.norm(learnt.dictionary, axis=0), 1)
    assert learnt.errors[-1] < 1e-9


def test_ksvd_copes_with_the_most_atoms():
    learnt = sparseais.ksvd(np.random.default_rng(1).random((2, 9), np.float32), 2**20, 1, 3)
    assert learnt.errors[-1] < 1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sparseais.omp(np.eye(3), [1, np.nan, 0], 1), "NaN"),
        (lambda: sparseais.omp(np.full((3, 3), np.inf), np.eye(3), 1), "NaN"),
        (lambda: sparseais.omp(np.eye(3), np.eye(4), 1), "rows"),
        (lambda: sparseais.omp(np.ones((3, 0)), np.eye(3), 1), "atoms"),
        (lambda: sparseais.omp(np.eye(3), np.ones((3, 3, 3)), 1), "matrix"),
        (lambda: sparseais.omp("atoms", np.eye(3), 1), "numbers"),
        (lambda: sparseais.omp(np.eye(3), np.eye(3), 0), "n_nonzero"),
        (lambda: sparseais.omp(np.eye(3), np.eye(3), 1.5), "n_nonzero"),
        (lambda: sparseais.omp(np.eye(3), np.eye(3), tol=np.nan), "tol"),
        (lambda: sparseais.ksvd(np.zeros((3, 9)), 2, 1), "zero"),
        (lambda: sparseais.ksvd(np.full((3, 9), np.nan), 2, 1), "NaN"),
        (lambda: sparseais.ksvd(np.ones((3, 0)), 2, 1), "no signals"),
        (lambda: sparseais.ksvd(np.eye(3), 2, 3), "n_nonzero"),
        (lambda: sparseais.ksvd(np.eye(3), 10**12, 1), "n_atoms"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
