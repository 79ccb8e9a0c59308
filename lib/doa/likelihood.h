// SPDX-License-Identifier: GPL-3.0-or-later
// Moves sources to the maximum of the Gaussian likelihood, by Fisher scoring.
#pragma once

#include "doa/array.h"

namespace gr::sparseais::doa {

/// The directions that some sources span, and what the data holds inside and outside them.
struct Subspace {
    Subspace(const Matrix& steering, const Matrix& covariance);
    Subspace(const Array& array, const Matrix& covariance, const Reals& points)
        : Subspace(array.steering(points), covariance)
    {
    }

    /// False if two points all but coincide.
    bool valid() const { return !std::isnan(log_gram_determinant); }
    /// Removes these sources from a snapshot.
    Matrix projector() const;
    /// The sources' covariance that fits the data best.
    Matrix source_covariance() const;
    /// The log determinant of the covariance inside the subspace. NaN if it is singular.
    double log_volume() const { return Matrix(beams).invert() - log_gram_determinant; }
    /// The part of the residual that the sources' signals predict. NaN like `log_volume`.
    double coherent_residual() const;

    /// A, R A, A^H A, its inverse, and A^H R A, for steering vectors A and covariance R.
    Matrix steering, response, gram, gram_inverse, beams;
    double log_gram_determinant;
    /// Power outside the subspace, in all and per dimension.
    double residual, noise;
};

struct Fit {
    Reals points, powers;
    /// Of each point.
    Reals variances;
    double noise = 0;
    /// Minus the log likelihood of one snapshot; infinite if there is no fit.
    double cost = INFINITY;
    /// Minus the log prior, which mildly prefers equal powers.
    double prior = 0;
    /// The sources' whole covariance was free, not only their powers.
    bool correlated = false;

    int size() const { return static_cast<int>(points.size()); }
    double objective(double snapshots) const { return snapshots * cost + prior; }
};

/// Starts from the points, powers and kind of `start`. Gives up, with an infinite cost, as soon as
/// the objective is not expected to fall below `to_beat`.
Fit refine(const Array& array, const Matrix& covariance, double snapshots, Fit start,
           double to_beat = INFINITY);

/// The cost of correlated sources at `points` when each antenna has a noise power of its own.
double cost_in_uneven_noise(const Array& array, const Matrix& covariance, const Reals& points);

} // namespace gr::sparseais::doa
