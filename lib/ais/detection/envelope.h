// SPDX-License-Identifier: GPL-3.0-or-later
// What the level of a burst's data shows, before any symbol is known.
#pragma once

#include "ais/detection/burst_window.h"

namespace gr::sparseais::ais {

/// Eb/N0 as a ratio, by the envelope's ripple, which another burst raises and no error in phase
/// does. Steps in gain count for little.
float envelope_snr(BurstWindow& window);

/// If the burst fades deeply within its length, its mean power in the window.
std::optional<float> fading_power(BurstWindow& window);

} // namespace gr::sparseais::ais
