// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"

namespace gr::sparseais::ais {

/// Whether the standard allows this message's length and values. Real ships do break it, so this
/// only decides between doubtful readings of a burst.
bool plausible(const Payload& payload);

} // namespace gr::sparseais::ais
