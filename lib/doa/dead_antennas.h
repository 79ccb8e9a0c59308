// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "doa/array.h"
#include "doa/observation.h"

namespace gr::sparseais::doa {

/// The antennas that give zeros, or only their receiver's noise, while others hear a source.
std::vector<int> find_dead_antennas(const Array& array, const Observation& observation,
                                    std::optional<int> sources, double array_error);

/// All of `count` antennas but `dead`, which is in ascending order.
std::vector<int> live_antennas(int count, const std::vector<int>& dead);

} // namespace gr::sparseais::doa
