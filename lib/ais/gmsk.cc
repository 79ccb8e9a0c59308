// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/gmsk.h"

#include "ais/burst.h"

#include <cmath>

namespace gr::sparseais::ais {

double phase_pulse(double t, double bt)
{
    const double sigma = std::sqrt(std::log(2.0)) / (2 * pi * bt);
    const auto blurred_ramp = [sigma](double x) {
        const double z = x / sigma;
        return 0.5 * x * std::erfc(-z / std::sqrt(2.0)) +
               sigma * std::exp(-0.5 * z * z) / std::sqrt(2 * pi);
    };
    return blurred_ramp(t) - blurred_ramp(t - 1);
}

Samples modulate(const Symbols& symbols, float h, float bt, float delay_bits)
{
    constexpr int reach = 2;
    float pulse[2 * reach + 1][samples_per_bit];
    for (int age = -reach; age <= reach; ++age)
        for (int k = 0; k < samples_per_bit; ++k)
            pulse[age + reach][k] = phase_pulse(age + 1.0 * k / samples_per_bit - delay_bits, bt);
    const int count = symbols.size();
    const auto symbol = [&](int at) { return at >= 0 && at < count ? symbols[at] : 0; };
    Samples out;
    int settled = 0;
    for (int bit = -lead_bits; bit < count + tail_bits; ++bit) {
        settled += symbol(bit - reach - 1);
        for (int k = 0; k < samples_per_bit; ++k) {
            float turns = settled;
            for (int age = -reach; age <= reach; ++age)
                turns += symbol(bit - age) * pulse[age + reach][k];
            out.push_back(std::polar(1.0f, static_cast<float>(pi) * h * turns));
        }
    }
    return out;
}

} // namespace gr::sparseais::ais
