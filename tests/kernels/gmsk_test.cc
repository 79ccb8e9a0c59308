// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/gmsk.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

TEST(Gmsk, ModulateIsTheTextbooksWaveform)
{
    Engine engine(1);
    const struct {
        float h, bt, delay_bits;
    } shapes[] = {{0.5f, 0.4f, 0}, {0.45f, 0.3f, 0.2f}, {0.55f, 0.6f, -0.1f}};
    for (const auto [h, bt, delay_bits] : shapes) {
        const double at = samples_per_bit * (lead_bits + delay_bits);
        const Sent sent{random_symbols(1200, engine), at, h, bt};
        const Samples made = modulate(sent.symbols, h, bt, delay_bits);
        ASSERT_EQ(made.size(), in_samples(lead_bits + 1200 + tail_bits));
        for (int n = in_samples(lead_bits - 2); n < in_samples(lead_bits + 1199); ++n)
            ASSERT_LT(std::abs(made[n] - Complex(sent.value(n))), 2e-3) << "h " << h << " at " << n;
    }
}

TEST(Gmsk, ThePulsesDerivativesAreItsSlopes)
{
    constexpr float bt = 0.35f, delay = 0.1f, step = 0.01f;
    const float blur = blur_of(bt);
    const SampledPulse pulse(bt, delay), later(bt, delay + step), earlier(bt, delay - step);
    const SampledPulse blunter(blur_of(blur + step), delay), sharper(blur_of(blur - step), delay);
    for (int k = 0; k < samples_per_bit; ++k)
        for (int j = 0; j < SampledPulse::ages; ++j) {
            const auto slope = [&](const SampledPulse& high, const SampledPulse& low) {
                return (high.value[k][j] - low.value[k][j]) / (2 * step);
            };
            EXPECT_NEAR(pulse.by_time[k][j], slope(earlier, later), 5e-3);
            EXPECT_NEAR(pulse.by_blur[k][j], slope(blunter, sharper), 5e-3);
        }
}

} // namespace
} // namespace gr::sparseais::ais
