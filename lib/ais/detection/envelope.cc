// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/envelope.h"

#include <array>

namespace gr::sparseais::ais {
namespace {

constexpr int data_bits = 168;
// Far enough apart for another burst's phase to have moved on.
constexpr int ripple_lag_bits = 3;
// The square of a relative change in power, which noise at 9 dB seldom passes.
constexpr float most_ripple = 0.5f;
// The variance of the bits' powers over their squared mean: 1 in Rayleigh fading, and 0.1 in noise
// at 13 dB.
constexpr float least_depth = 0.1f;
// Their mean square second difference over their variance: 6 in noise, some 3 beside another burst.
constexpr float most_bend = 0.4f;

std::array<float, data_bits> bit_powers(BurstWindow& window)
{
    const Input data = window.through(preamble_bits + data_bits) + preamble_samples;
    std::array<float, data_bits> powers;
    for (int bit = 0; bit < data_bits; ++bit) {
        const Input at = data + in_samples(bit);
        powers[bit] = std::norm(at[0] + at[1] + at[2] + at[3]) / square(samples_per_bit);
    }
    return powers;
}

} // namespace

float envelope_snr(BurstWindow& window)
{
    const auto powers = bit_powers(window);
    float ripple = 0;
    for (int bit = ripple_lag_bits; bit < data_bits; ++bit) {
        const float now = powers[bit], before = powers[bit - ripple_lag_bits];
        ripple += std::min(square((now - before) / (now + before + 1e-30f)), most_ripple);
    }
    return (data_bits - ripple_lag_bits) / (ripple + 1e-6f);
}

std::optional<float> fading_power(BurstWindow& window)
{
    const auto powers = bit_powers(window);
    float mean = 0, variance = 0, bend = 0;
    for (const float power : powers)
        mean += power / data_bits;
    for (int bit = 2; bit < data_bits; ++bit) {
        variance += square(powers[bit] - mean);
        bend += square(powers[bit] - 2 * powers[bit - 1] + powers[bit - 2]);
    }
    if (variance > least_depth * data_bits * square(mean) && bend < most_bend * variance)
        return mean;
    return std::nullopt;
}

} // namespace gr::sparseais::ais
