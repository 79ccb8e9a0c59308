// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"
#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {

/// Removes a tuner's DC offset, for when that lies inside a channel.
class DcBlocker {
public:
    /// The samples span `seconds`.
    void process(Output samples, int count, double seconds)
    {
        const Levels levels = count < lanes ? Levels{} : measure(samples, count / lanes * lanes);
        // Quiet blocks count most, or a strong burst would leave an offset of its own behind.
        if (levels.variance > 0) {
            const double weight = seconds / levels.variance;
            weight_ = weight_ * (1 - seconds / memory_s) + weight;
            offset_ += (levels.mean - offset_) * static_cast<float>(weight / weight_);
        }
        seen_s_ += seconds;
        const bool sure = seen_s_ > longest_burst_s || std::norm(offset_) > levels.variance;
        const Complex offset = sure ? offset_ : 0;
        for (int n = 0; n < count; ++n) {
            samples.re[n] -= offset.real();
            samples.im[n] -= offset.imag();
        }
    }

private:
    static constexpr double memory_s = 1;
    /// Until one has passed, a small offset may be only a burst's own.
    static constexpr double longest_burst_s = 0.15;

    Complex offset_ = 0;
    double weight_ = 0, seen_s_ = 0;
};

} // namespace gr::sparseais::ais
