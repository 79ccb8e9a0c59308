// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"
#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {

/// Notices a signal of constant envelope that lies on a channel for longer than a burst, and
/// follows its amplitude between the bursts.
class InterfererWatch {
public:
    static bool is_steady(const PowerMoments& block) { return block.ripple < most_ripple; }

    /// Takes each block of the stream in turn, of about the length of the gap between two slots.
    void add(const PowerMoments& block)
    {
        const bool steady = is_steady(block);
        if (block.mean < power_ / (steady ? level_tolerance : deepest_dip)) {
            // Gone, or what was taken for it was a burst on top of it.
            if (++low_ >= low_blocks || !(amplitude() > 0))
                restart(steady ? block.mean : 0);
        } else if (steady && block.mean < power_ * level_tolerance) {
            power_ += (block.mean - power_) / (seen_ = std::min(seen_ + 1, averaged_blocks));
            unseen_ = low_ = 0;
        } else if (power_ == 0 || ++unseen_ > longest_cover_blocks) {
            restart(steady ? block.mean : 0);
        }
        ++age_;
    }

    /// 0 if there is none.
    float amplitude() const { return age_ > slot_blocks && seen_ > 2 ? std::sqrt(power_) : 0; }

private:
    /// The power's variance over its squared mean is 1 in noise, and this 7 dB above it.
    static constexpr float most_ripple = 0.3f;
    /// 1.3 dB.
    static constexpr float level_tolerance = 1.35f;
    /// A burst, or its subtraction, can take most of it away, but seldom for so many blocks.
    static constexpr float deepest_dip = 3;
    static constexpr int low_blocks = 3;
    static constexpr int slot_blocks = 17, longest_cover_blocks = 20 * slot_blocks,
                         averaged_blocks = 16;

    void restart(float power)
    {
        power_ = power;
        seen_ = power > 0;
        age_ = unseen_ = low_ = 0;
    }

    float power_ = 0;
    std::int64_t age_ = 0;
    int seen_ = 0, unseen_ = 0, low_ = 0;
};

} // namespace gr::sparseais::ais
