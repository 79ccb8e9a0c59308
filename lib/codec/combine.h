// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

namespace gr::sparseais::codec {

/// The burst with its antennas summed into one waveform of the same noise power. If it has several
/// and no response, it gets their principal direction as one. Absurd samples become zero.
ais::Burst combined(ais::Burst burst);

} // namespace gr::sparseais::codec
