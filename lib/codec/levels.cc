// SPDX-License-Identifier: GPL-3.0-or-later
#include "codec/levels.h"

#include "ais/burst.h"

namespace gr::sparseais::codec {

std::vector<float> bit_levels(const ais::Samples& samples)
{
    constexpr std::size_t bit = ais::samples_per_bit;
    const auto smoothed = [&](std::size_t at) {
        return std::complex<double>(samples[at - 1] + samples[at] + samples[at + 1] +
                                    0.6f * (samples[at - 2] + samples[at + 2]));
    };
    std::vector<float> levels;
    for (std::size_t at = ais::lead_bits * bit; at + bit + 2 < samples.size(); at += bit)
        levels.push_back(std::arg(smoothed(at + bit) * std::conj(smoothed(at))) / (ais::pi / 2));
    return levels;
}

} // namespace gr::sparseais::codec
