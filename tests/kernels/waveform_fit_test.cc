// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/waveform_fit.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr int bits = 224, count = in_samples(bits);

class WaveformFitTest : public testing::Test {
protected:
    Sent random_burst()
    {
        Sent sent{random_symbols(bits, engine), uniform(-0.4, 0, engine)};
        sent.h = uniform(0.46, 0.54, engine);
        sent.bt = uniform(0.3, 0.5, engine);
        sent.carrier = uniform(-100, 100, engine) / burst_rate;
        sent.gain = std::polar(uniform(0.8, 1.2, engine), uniform(-pi, pi, engine));
        return sent;
    }

    /// From a start as far out as a trellis leaves it.
    void run(const Sent& sent, double ebn0_db)
    {
        Planar samples = clean;
        add_noise(samples, std::norm(sent.gain) * noise_variance(ebn0_db), engine);
        const float carrier = sent.carrier * samples_per_bit + 5 / bit_rate;
        fit.run(samples.data(), sent.symbols, {float(sent.h + 0.01), nominal_bt, 0, 0, carrier}, 4);
    }

    void make_clean(const Sent& sent)
    {
        clean = silence(count);
        add_burst(clean, sent);
    }

    /// What subtracting the fit would leave of the burst.
    double residue_db()
    {
        Planar rebuilt(count);
        fit.rebuild(rebuilt.data());
        return to_db(mean_square_difference(rebuilt.data(), clean.data(), count) /
                     mean_power(clean.data(), count));
    }

    Engine engine{1};
    Planar clean;
    WaveformFit fit;
};

TEST_F(WaveformFitTest, RecoversTheShapeOfAStrongBurst)
{
    for (int trial = 0; trial < 10; ++trial) {
        Sent sent = random_burst();
        sent.stretch = uniform(-100e-6, 100e-6, engine);
        make_clean(sent);
        run(sent, 50);
        const Shape& shape = fit.shape();
        EXPECT_NEAR(shape.h, sent.h, 1e-3);
        EXPECT_NEAR(shape.bt, sent.bt, 0.01);
        EXPECT_NEAR(shape.stretch, sent.stretch, 20e-6);
        EXPECT_NEAR(shape.delay, sent.at / samples_per_bit + sent.stretch * bits / 2, 2e-3);
        EXPECT_NEAR(shape.carrier * bit_rate, sent.carrier * burst_rate, 0.5);
        EXPECT_NEAR(fit.amplitude(), std::abs(sent.gain), 2e-3);
        EXPECT_LT(residue_db(), -45);
    }
}

TEST_F(WaveformFitTest, TimesABurstNearTheCramerRaoBoundAndMeasuresItsNoise)
{
    constexpr int trials = 150;
    constexpr double ebn0_db = 15, step = 0.01;
    Sent sent = random_burst();
    sent.carrier = 0;
    make_clean(sent);
    // The information on the delay is in the phase's slope, less what a steady phase explains.
    double slopes = 0, squares = 0;
    for (int n = 0; n < count - 1; ++n) {
        const double slope = std::arg(sent.value(n + step) / sent.value(n)) / step;
        slopes += slope, squares += slope * slope;
    }
    const double bound = noise_variance(ebn0_db) / (2 * (squares - slopes * slopes / count));

    double variance = 0, noise = 0, residue = 0;
    for (int trial = 0; trial < trials; ++trial) {
        run(sent, ebn0_db);
        variance += square(fit.shape().delay * samples_per_bit - sent.at) / trials;
        noise += fit.noise() / trials;
        residue += residue_db() / trials;
    }
    EXPECT_NEAR(std::sqrt(variance / bound), 1.05, 0.2);
    EXPECT_NEAR(-to_db(noise), ebn0_db, 0.2);
    // A few parameters take in only a small share of the noise.
    EXPECT_LT(residue, -ebn0_db - 12);
}

TEST_F(WaveformFitTest, ItsGainIsAsQuickAsTheBurstNeeds)
{
    const Sent sent = random_burst();
    make_clean(sent);
    run(sent, 25);
    const int steady_window = fit.window();
    for (int n = 0; n < count; ++n) {
        const double swing = std::sin(2 * pi * n / in_samples(60));
        const Complex faded = clean.data()[n] * std::polar<float>(1 + 0.2 * swing, 0.5 * swing);
        clean.data().re[n] = faded.real(), clean.data().im[n] = faded.imag();
    }
    run(sent, 25);
    EXPECT_LE(4 * fit.window(), steady_window);
    EXPECT_LT(residue_db(), -25);
}

} // namespace
} // namespace gr::sparseais::ais
