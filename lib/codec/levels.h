// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"

namespace gr::sparseais::codec {

/// The quarter turns that one antenna's burst makes in each bit, from the first training bit on.
/// This plain discriminator is the paper's signal, and gives bits where no CRC holds.
std::vector<float> bit_levels(const ais::Samples& samples);

} // namespace gr::sparseais::codec
