// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/acquisition/synchroniser.h"
#include "ais/detection/echo_fit.h"
#include "ais/detection/viterbi.h"
#include "dsp/vector_ops.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr int start = 256, count = start + in_samples(slot_bits + 16);

/// Burst and echo, with the echo's gain as the kernels count it: after the carrier is removed.
Planar two_paths(const Sent& sent, const Echo& echo, double ebn0_db, Engine& engine)
{
    Planar samples = silence(count);
    Sent late = sent;
    const double delay = samples_per_bit * echo.delay_bits;
    late.at += delay;
    late.gain *= std::complex<double>(echo.gain) * std::polar(1.0, 2 * pi * sent.carrier * delay);
    add_burst(samples, sent);
    add_burst(samples, late);
    add_noise(samples, noise_variance(ebn0_db), engine);
    return samples;
}

Echo random_echo(double size, double least_bits, double most_bits, Engine& engine)
{
    const float delay_bits = uniform(least_bits, most_bits, engine);
    return {delay_bits, std::polar<float>(size, uniform(-pi, pi, engine))};
}

Sent report(Engine& engine)
{
    Sent sent{frame_symbols(random_report(engine)), start + uniform(-0.5, 0.5, engine)};
    sent.gain = std::polar(1.0, uniform(-pi, pi, engine));
    return sent;
}

/// As a detector that knows of one path leaves it: between the two.
FittedBurst one_path(const Sent& sent, const Echo& echo)
{
    FittedBurst burst;
    burst.symbols = sent.symbols;
    burst.at = sent.at + samples_per_bit * echo.delay_bits * std::norm(echo.gain) / 2;
    burst.first = std::lround(burst.at);
    burst.carrier = sent.carrier;
    burst.amplitude = 1;
    burst.noise = 0.1f;
    return burst;
}

TEST(EchoViterbi, ReadsThroughAKnownChannelWhereOnePathFails)
{
    constexpr int steps = 216;
    constexpr Tracking tracking{0.03f, 1e-4f, 1e-9f, 1, 1e-6f, 1e-5f};
    Engine engine(1);
    const auto trellis = Viterbi::make();
    int without = 0;
    for (int trial = 0; trial < 24; ++trial) {
        Sent sent = report(engine);
        sent.at = start;
        const Echo echo = random_echo(0.8, 0.3, longest_echo_bits, engine);
        Planar samples = two_paths(sent, echo, 25, engine);
        const Output first = samples.data() + start;
        normalise(first, in_samples(steps), 0, 0, std::sqrt(mean_power(first, 800)), first);
        const auto is_right = [&] {
            trellis->advance(first, steps);
            Symbols found;
            trellis->trace(steps - 1, trellis->best_state(steps - 1), found);
            return std::equal(found.begin(), found.end() - 4, sent.symbols.begin());
        };
        trellis->start(preamble_symbols(), {}, Complex(sent.gain), tracking, echo);
        EXPECT_TRUE(is_right()) << echo.delay_bits << " bits, " << echo.gain;
        EXPECT_NEAR(trellis->best_metric(steps - 1) / steps, 1, 0.15);
        trellis->start(preamble_symbols(), {}, Complex(sent.gain), tracking);
        without += is_right();
    }
    EXPECT_LT(without, 20);
}

TEST(EchoFit, FindsBothPathsAndKnowsHowSureTheFirstIs)
{
    constexpr int trials = 40;
    Engine engine(2);
    EchoFit fit;
    int near = 0, honest = 0;
    for (int trial = 0; trial < trials; ++trial) {
        Sent sent = report(engine);
        sent.carrier = uniform(-500, 500, engine) / burst_rate;
        const Echo echo = random_echo(0.6, 0.7, 1.4, engine);
        const Planar samples = two_paths(sent, echo, 30, engine);
        FittedBurst burst = one_path(sent, echo);
        for (int round = 0; round < 4; ++round)
            fit.run(samples.data() + burst.first, {}, burst);
        ASSERT_TRUE(burst.echo);
        near += std::abs(burst.at - sent.at) < 0.4 &&
                std::abs(burst.echo->delay_bits - echo.delay_bits) < 0.15 &&
                std::abs(burst.echo->gain - echo.gain) < 0.15;
        honest += std::abs(burst.at - sent.at) < 3 * burst.first_path_sigma;
        const Input heard = samples.data() + (burst.first + 16);
        const double left = mean_square_difference(heard, burst.waveform.data() + 16, 800);
        EXPECT_LT(to_db(left / mean_power(heard, 800)), -15) << trial;
    }
    EXPECT_GE(near, 0.9 * trials);
    EXPECT_GE(honest, 0.95 * trials);
}

TEST(EchoFit, AnEchoShowsAndNoiseDoesNot)
{
    Engine engine(3);
    for (int trial = 0; trial < 40; ++trial) {
        const Sent sent = report(engine);
        const Echo echo = random_echo(trial % 2 ? 0.4 : 0, 0.7, 1.4, engine);
        FittedBurst burst = one_path(sent, {});
        Sent own = sent;
        own.at -= burst.first;
        burst.waveform = silence(in_samples(sent.symbols.size()));
        add_burst(burst.waveform, own);
        EXPECT_EQ(shows_echo(two_paths(sent, echo, 10, engine).data() + burst.first, {}, burst),
                  trial % 2);
    }
}

TEST(EchoSynchroniser, ExplainsAPreambleThatOnePathCannot)
{
    constexpr int trials = 40;
    Engine engine(4);
    Synchroniser synchroniser;
    double one = 0, two = 0;
    int near = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const Sent sent = report(engine);
        const Planar samples = two_paths(sent, random_echo(0.8, 0.8, 1.5, engine), 30, engine);
        const Sync sync = synchroniser.find_with_echo(samples.data() + start, 0);
        ASSERT_TRUE(sync.echo);
        one += synchroniser.find(samples.data() + start, 0).quality / trials;
        two += sync.quality / trials;
        near += std::abs(start + sync.at - sent.at) < samples_per_bit &&
                std::abs(sync.carrier * burst_rate) < 150;
    }
    EXPECT_GT(two, 0.9);
    EXPECT_LT(1 - two, (1 - one) / 2);
    EXPECT_GE(near, 0.75 * trials);
}

} // namespace
} // namespace gr::sparseais::ais
