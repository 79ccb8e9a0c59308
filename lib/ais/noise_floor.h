// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <optional>

namespace gr::sparseais::ais {

/// Follows the noise under a busy channel, as a low quantile of the power in short blocks.
class NoiseFloor {
public:
    static constexpr int block = 64;

    void add(float power)
    {
        if (!(power > 0))
            return;
        if (blocks_ == 0)
            level_ = power;
        blocks_ = std::min(blocks_ + 1, 400);
        const float step = 8.0f / (blocks_ + 16);
        // A burst can only raise the power, so one far quieter block is believed at once.
        level_ = power < level_ / 4 ? 2 * power
                                    : level_ * (power < level_ ? 1 - step * 0.8f : 1 + step * 0.2f);
    }

    /// The mean power of noise alone.
    std::optional<float> power() const
    {
        constexpr float fifth_over_mean = 0.9f;
        return blocks_ < 16 ? std::nullopt : std::optional(level_ / fifth_over_mean);
    }

private:
    float level_ = 0;
    int blocks_ = 0;
};

} // namespace gr::sparseais::ais
