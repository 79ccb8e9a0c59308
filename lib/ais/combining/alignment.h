// SPDX-License-Identifier: GPL-3.0-or-later
// Lines up and adds several stations' waveforms of one burst, without knowing what it says.
#pragma once

#include "ais/burst.h"

namespace gr::sparseais::ais::combining {

/// The share of `burst_rate` that a sparse code keeps of the noise.
constexpr float coded_noise_share = 0.33f;

struct Sum {
    /// On one antenna and without a payload. Its other labels are those of the first copy.
    Burst burst;
    /// The copies that are in it.
    std::vector<std::size_t> parts;
};

/// Maximal-ratio combining of `copies[first]` and those that correlate with it. Each copy has one
/// antenna's samples and a positive noise power. Their `toa_s` are on one clock, to half a
/// millisecond, and their `freq_offset_hz` on one scale, to 100 Hz.
Sum add_coherently(const std::vector<Burst>& copies, std::size_t first);

} // namespace gr::sparseais::ais::combining
