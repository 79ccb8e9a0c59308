// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/reading.h"
#include "ais/detection/trellis.h"

namespace gr::sparseais::ais {

constexpr int edge_bits = 10;

/// Fits `reading.ramp` and `reading.tail`. The standard leaves their symbols and their envelope to
/// the transmitter, yet a strong burst's edges are enough to spoil a weak one.
void fit_edges(Input at_first, Reading& reading, Trellis& trellis);

} // namespace gr::sparseais::ais
