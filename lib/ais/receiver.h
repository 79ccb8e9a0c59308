// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

namespace gr::sparseais::ais {

/// Searches one burst's samples afresh, ignoring its payload. Gives every burst found there:
/// the burst itself first, decoded or not, then any that lay under it.
std::vector<Burst> redemodulate(const Burst& burst);

} // namespace gr::sparseais::ais
