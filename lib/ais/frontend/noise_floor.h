// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <array>

namespace gr::sparseais::ais {

/// Follows the noise under a busy channel, as a low quantile of the power in recent short blocks.
class NoiseFloor {
public:
    static constexpr int block = 64;

    void add(float power)
    {
        // Silence is a gap in the samples, not a level of noise.
        if (!(power > 0))
            return;
        recent_[added_++ % recent_.size()] = power;
        if (added_ % (added_ < recent_.size() ? first_update_blocks : update_blocks))
            return;
        auto sorted = recent_;
        const auto count = std::min(added_, sorted.size());
        std::nth_element(sorted.begin(), sorted.begin() + count / 5, sorted.begin() + count);
        constexpr float fifth_over_mean = 0.89f;
        power_ = sorted[count / 5] / fifth_over_mean;
    }

    void scale(float factor)
    {
        for (float& power : recent_)
            power *= factor;
        power_ *= factor;
    }

    /// The mean power of noise alone, or 0 until that is known.
    float power() const { return power_; }

private:
    /// The quantile is worked out again after so many blocks.
    static constexpr int first_update_blocks = 8, update_blocks = 32;

    std::array<float, 128> recent_{};
    std::size_t added_ = 0;
    float power_ = 0;
};

} // namespace gr::sparseais::ais
