// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/viterbi.h"
#include "ais/frontend/channeliser.h"
#include "ais/frontend/interferer_watch.h"
#include "ais/protocol/frame.h"
#include "dsp/vector_ops.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

/// FM of some 2 kHz RMS.
void add_fm(Planar& samples, float amplitude, Engine& engine)
{
    double phase = 0, step = 0;
    for (int n = 0; n < samples.size(); ++n) {
        step += uniform(-0.3, 0.3, engine) - 0.15 * step;
        const auto value = std::polar<float>(amplitude, phase += step);
        samples.data().re[n] += value.real(), samples.data().im[n] += value.imag();
    }
}

/// The share of 20 bursts that the best path gets right. `start` sets the trellis going.
template <class Spoil, class Start>
double share_right(Spoil spoil, Start start)
{
    constexpr int trials = 20, steps = 216;
    Engine engine(1);
    const auto trellis = Viterbi::make();
    double right = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const Sent sent{frame_symbols(random_report(engine))};
        Planar samples = silence(in_samples(steps));
        add_burst(samples, sent);
        spoil(samples, engine);
        start(*trellis);
        trellis->advance(samples.data(), steps);
        Symbols found;
        trellis->trace(steps - 1, trellis->best_state(steps - 1), found);
        right += std::equal(found.begin(), found.end() - 4, sent.symbols.begin());
    }
    return right / trials;
}

constexpr Tracking tracking{0.05f, 3e-4f, 1e-8f, 1, 2e-5f, 1e-3f};

void start_plainly(Viterbi& trellis) { trellis.start(preamble_symbols(), {}, 1, tracking); }

TEST(EnvelopeViterbi, ReadsUnderFmWeakerOrStrongerThanTheBurst)
{
    for (const float amplitude : {0.8f, 1.5f, 4.0f}) {
        const auto spoil = [&](Planar& samples, Engine& engine) {
            add_fm(samples, amplitude, engine);
            add_noise(samples, noise_variance(25), engine);
        };
        const auto start = [&](Viterbi& trellis) {
            trellis.start(preamble_symbols(), {}, 1, tracking, Interference{amplitude});
        };
        EXPECT_GE(share_right(spoil, start), 0.75) << amplitude;
        EXPECT_LE(share_right(spoil, start_plainly), 0.1) << amplitude;
    }
}

TEST(FadingViterbi, FollowsAGainThroughZero)
{
    // Two equal rays, 150 Hz either side of the carrier, cancel every 32 bits.
    const auto spoil = [](Planar& samples, Engine& engine) {
        for (int n = 0; n < samples.size(); ++n) {
            const float gain = std::sqrt(2) * std::cos(2 * pi * 150 / burst_rate * n);
            samples.data().re[n] *= gain, samples.data().im[n] *= gain;
        }
        add_noise(samples, noise_variance(40), engine);
    };
    const auto start = [](Viterbi& trellis) {
        trellis.start(preamble_symbols(), {}, 0, Fading{0.6f});
    };
    EXPECT_GE(share_right(spoil, start), 0.75);
    EXPECT_LE(share_right(spoil, start_plainly), 0.1);
}

TEST(EnvelopeOps, PowerMomentsAreThoseOfTheory)
{
    constexpr int count = 16'000;
    Engine engine(2);
    Planar noise = silence(count), pair = silence(count);
    add_noise(noise, 3, engine);
    EXPECT_NEAR(power_moments(noise.data(), count).mean, mean_power(noise.data(), count), 1e-3);
    EXPECT_NEAR(power_moments(noise.data(), count).ripple, 1, 0.05);
    add_tone(pair, 0.01, 2);
    EXPECT_NEAR(power_moments(pair.data(), count).ripple, 0, 1e-4);
    // The beat of two tones has a variance of twice the product of their powers.
    add_tone(pair, 0.11, 1);
    EXPECT_NEAR(power_moments(pair.data(), count).ripple, 2.0 * 4 * 1 / square(4 + 1), 1e-3);
}

TEST(EnvelopeOps, CirclesAreMeasuredAndCancelledAsByHand)
{
    constexpr int count = 203;
    constexpr float radius = 2;
    Engine engine(3);
    Planar rest = silence(208), model = silence(208);
    add_fm(rest, 2.1f, engine);
    add_noise(rest, 0.02, engine);
    add_noise(model, 1, engine);
    Planar heard = rest, cancelled = model;
    add_scaled(model.data(), count, 1, heard.data());

    const Circle circle = cancel_circle(heard.data(), count, radius, cancelled.data());
    double mean = 0, squares = 0, first_squares = 0;
    for (int n = 0; n < count; ++n) {
        const Complex left = rest.data()[n];
        const float off = std::abs(left) - radius;
        mean += off / count, squares += off * off / count;
        first_squares += (n < 192) * off * off / 192;
        const Complex expected = model.data()[n] + 2 * off * left / std::abs(left);
        ASSERT_LT(std::abs(cancelled.data()[n] - expected), 1e-3) << n;
    }
    EXPECT_NEAR(circle.radius, radius + mean, 1e-3);
    EXPECT_NEAR(circle.variance, squares - mean * mean, 1e-4);
    EXPECT_NEAR(distance_from_circle(rest.data(), 192, radius), first_squares, 1e-4);
}

TEST(InterfererWatch, SeesWhatOutlastsABurstAndHoldsItUnderBursts)
{
    constexpr PowerMoments noise{1, 1}, steady{100, 0.02f}, with_burst{300, 0.44f};
    InterfererWatch watch;
    const auto after = [&](int blocks, PowerMoments block) {
        while (blocks--)
            watch.add(block);
        return watch.amplitude();
    };
    EXPECT_EQ(after(50, noise), 0);
    EXPECT_EQ(after(15, steady), 0);
    EXPECT_EQ(after(2, noise), 0);
    EXPECT_NEAR(after(25, steady), 10, 1e-3);
    EXPECT_NEAR(after(80, with_burst), 10, 1e-3);
    EXPECT_NEAR(after(60, {121, 0.02f}), 11, 0.03);
    // A burst may cancel it for a moment.
    EXPECT_NEAR(after(1, noise), 11, 0.03);
    EXPECT_EQ(after(2, noise), 0);
}

TEST(TightChannel, PassesABurstAndRejectsTheInterleavedChannel)
{
    constexpr double rate = 96e3;
    const auto level_db = [](double hz) {
        Channeliser channeliser(rate, channel_hz('A'), "A");
        channeliser.set_width(FilterWidth::tight);
        Planar in = silence(2048), out, *outlet = &out;
        add_tone(in, hz / rate, 1);
        copy(in.data(), in.size(), channeliser.input(in.size()));
        channeliser.process(&outlet);
        return to_db(mean_power(out.data() + 200, out.size() - 200));
    };
    for (const int side : {-1, 1}) {
        EXPECT_NEAR(level_db(side * 4.8e3), 0, 0.01);
        for (const double hz : {9e3, 12.5e3, 17e3, 40e3})
            EXPECT_LT(level_db(side * hz), -73) << hz;
    }
}

} // namespace
} // namespace gr::sparseais::ais
