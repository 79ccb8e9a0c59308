// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/fitted_burst.h"
#include "ais/detection/viterbi.h"

namespace gr::sparseais::ais {

constexpr int edge_bits = 10;

/// Fits `burst.ramp` and `burst.tail`. The standard leaves their symbols and their envelope to
/// the transmitter, yet a strong burst's edges are enough to spoil a weak one.
void fit_edges(Input at_first, FittedBurst& burst, Viterbi& trellis);

} // namespace gr::sparseais::ais
