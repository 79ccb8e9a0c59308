// SPDX-License-Identifier: GPL-3.0-or-later
// The fast method: grows a model one source at a time, by a new point from the coarse grid or by
// the fission of a point that it has.
#pragma once

#include "doa/likelihood.h"
#include "doa/observation.h"

namespace gr::sparseais::doa {

/// The best fit of `sources` sources, or of as many as the data shows. A source that is coherent
/// with the others counts only if `array_error`, the relative error of each antenna's response,
/// cannot explain it. Throws std::invalid_argument if that many do not fit into the sector.
Fit search(const Array& array, const Observation& observation, std::optional<int> sources,
           double array_error);

/// The power that is left, once `space` is removed, in the direction of each column of `steering`.
/// Noise alone gives the noise power. `beam_powers` holds a^H R a for each column.
Reals residual_powers(const Subspace& space, const Matrix& steering, const Reals& beam_powers);

/// a^H R a for each column of `steering`.
Reals beam_powers(const Array& array, const Matrix& covariance, const Matrix& steering);

} // namespace gr::sparseais::doa
