// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"
#include "dsp/planar.h"

namespace gr::sparseais::ais::memory {

/// Tells a weak, lasting signal from white noise, which the noise floor cannot. It follows the
/// median share of the power that lies within one bit rate, in the gaps between the slots.
class NoiseColour {
public:
    static constexpr int gap_bits = 16;

    /// `noise_share` is the part of `burst_rate` that white noise would fill.
    void add(Input gap, float noise_share)
    {
        float narrow = 0, whole = 0;
        for (int bit = 0; bit < gap_bits; ++bit) {
            Complex total = 0;
            for (int n = in_samples(bit); n < in_samples(bit + 1); ++n) {
                total += gap[n];
                whole += std::norm(gap[n]);
            }
            narrow += std::norm(total);
        }
        over_white_ += narrow * noise_share > over_white_ * whole ? step : -step;
        over_white_ = std::max(over_white_, 0.8f);
    }

    bool is_white() const { return over_white_ < most_for_white; }

private:
    /// It follows a change within a second, as the noise floor does.
    static constexpr float step = 0.012f;
    /// White noise gives 0.93, and a signal of Eb/N0 0 dB in it about 1.3.
    static constexpr float most_for_white = 1.2f;

    float over_white_ = 1;
};

} // namespace gr::sparseais::ais::memory
