// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"
#include "dsp/planar.h"

namespace gr::sparseais::ais {

/// Zeroes the clicks of ignitions and power supplies, while they are still short: a channel's
/// filter would smear each over several bits. `count` is a multiple of `lanes`.
void blank_impulses(Output samples, int count);

} // namespace gr::sparseais::ais
