// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"
#include "dsp/planar.h"

namespace gr::sparseais::ais {

/// A place where a preamble may start.
struct Trigger {
    std::int64_t at = 0;
    /// Grows with the burst's power, and peaks at the true start.
    float strength = 0;
    /// The carrier in turns per sample, closely but only up to multiples of `alias_step`...
    float fine_carrier = 0;
    /// ...and roughly.
    float rough_carrier = 0;

    static constexpr int lag = 8;
    static constexpr float alias_step = 1.0f / lag;
};

/// Looks for preambles on any carrier, by correlating the phase change over two bits.
class PreambleScan {
public:
    /// A start is judged on this many samples from it.
    static constexpr int window = 128;
    /// Starts are tried in groups that span this many samples.
    static constexpr int group = 2 * lanes;

    PreambleScan();

    /// Appends the best of each group that holds a plausible start. `count` is whole groups, and
    /// `first` is the position of the antennas' first sample.
    void scan(const std::vector<Input>& antennas, std::int64_t first, int count,
              std::vector<Trigger>& found);
    /// As ChannelStream gives them. A noisy antenna counts for less.
    void set_noise(const std::vector<float>& powers, int antennas, float share);
    /// The mean power of one group of the last scan. Three more follow those that were asked for.
    float power(int index) const;

    struct Work {
        Samples taps;
        std::vector<float> weights;
        /// Noise's correlation from one sample to the next.
        float noise_step, threshold;
        Planar changes, periods;
        Floats energy;
    };

private:
    Work work_;
    float share_ = 0;
};

} // namespace gr::sparseais::ais
