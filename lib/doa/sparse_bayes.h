// SPDX-License-Identifier: GPL-3.0-or-later
// GRDOA as published ("Grid Reconfiguration Method for Off-Grid DOA Estimation", Table 1), and the
// methods of sparse Bayesian learning that the paper compares it with.
#pragma once

#include "doa/array.h"

namespace gr::sparseais::doa {

enum class Method {
    fast,
    paper,
    /// Root SBL: the paper's grid update on a grid that neither grows nor shrinks.
    rsbl,
    /// Grid evolution: peaks keep splitting the intervals beside them, and no point is dropped.
    gedoa,
    /// A fixed grid, with each point's offset fitted to first order.
    ogsbi,
};

/// The defaults are the paper's.
struct BayesParameters {
    /// r, the first grid's interval.
    double grid_deg = 6;
    /// D_min.
    double least_fission_deg = 2;
    /// The fission distance shrinks by this factor each time.
    double step = 2;
    /// Eta, the number of points that move. 0 takes the number of sources if it was given, and the
    /// number of antennas if not.
    int active_points = 0;
    double rho = 0.01;
    /// The Gamma prior of the noise precision.
    double a = 1e-4, b = 1e-4;
    double initial_alpha = 1, initial_precision = 1;
    /// Tau.
    double tolerance = 1e-3;
    int max_iterations = 1000;
    /// Start the fine stage from the initial stage's alpha and noise, not from their first values.
    bool carry_alpha = true;
    /// Points closer than this are one peak.
    double merge_deg = 1;
    bool keep_history = false;

    /// Throws std::invalid_argument, naming the parameter.
    void validate() const;
};

/// The grid after an update and before any fission, with the mean power of each point.
struct Iteration {
    bool fine = false;
    Reals grid_deg, spectrum;
};

struct BayesResult {
    Reals angles_deg, powers;
    double noise = 0;
    std::vector<Iteration> history;
};

/// The `peaks` strongest peaks, in ascending order. `array` is an even line, and `covariance` has a
/// mean power of 1 per antenna.
BayesResult learn(const Array& array, const Matrix& covariance, double snapshots, int peaks,
                  bool count_given, Method method, const BayesParameters& parameters);

} // namespace gr::sparseais::doa
