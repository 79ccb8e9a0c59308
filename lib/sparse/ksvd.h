// SPDX-License-Identifier: GPL-3.0-or-later
// Dictionary learning by K-SVD, for float, double and their complex kinds.
#pragma once

#include "sparse/omp.h"

#include <functional>

namespace gr::sparseais::sparse {

struct Training {
    std::size_t atoms = 0;
    std::size_t nonzero = 0;
    std::size_t iterations = 0;
    /// Stop once an iteration's error is at most this.
    double tolerance = 0;
    std::uint64_t seed = 0;
    /// As the paper has it: every signal in every update, each rank-one fit taken to convergence,
    /// and no atom replaced while it is in use.
    bool exact = false;
    /// Called between batches; it may throw to stop the training.
    std::function<void()> poll = [] {};
};

template <class Scalar>
struct Learnt {
    /// Of unit norm, one after another.
    std::vector<Scalar> atoms;
    /// Root mean square residual per entry, in each pass over the signals.
    std::vector<double> errors;
};

template <class Scalar>
Learnt<Scalar> ksvd(Columns<Scalar> signals, const Training& training);

} // namespace gr::sparseais::sparse
