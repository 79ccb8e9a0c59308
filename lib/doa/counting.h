// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "doa/likelihood.h"
#include "doa/observation.h"

namespace gr::sparseais::doa {

/// The best fit of `sources` sources, or of as many as the data shows. A source that is coherent
/// with the others counts only if `array_error`, the relative error of each antenna's response,
/// cannot explain it. Throws std::invalid_argument if that many do not fit into the sector.
Fit find_sources(const Array& array, const Observation& observation, std::optional<int> sources,
                 double array_error);

} // namespace gr::sparseais::doa
