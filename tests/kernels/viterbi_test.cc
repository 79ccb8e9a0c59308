// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/viterbi.h"
#include "ais/protocol/frame.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr int bits = 1000;
constexpr Tracking steady{0.1f, 1e-6f, 1e-11f, 1, 1e-7f, 1e-7f};
constexpr Tracking searching{0.1f, 3e-4f, 1e-8f, 1, square(0.02f), square(0.1f)};

class ViterbiTest : public testing::Test {
protected:
    Sent random_burst()
    {
        Sent sent{preamble_symbols()};
        const Symbols data = random_symbols(bits + 2 - preamble_bits, engine);
        sent.symbols.insert(sent.symbols.end(), data.begin(), data.end());
        sent.gain = std::polar(1.0, uniform(-pi, pi, engine));
        return sent;
    }

    /// Leaves the trellis run to its end, and gives all but the last symbols, which are unsure.
    Symbols detect(const Sent& sent, double ebn0_db, const Shape& shape, const Tracking& tracking)
    {
        samples = silence(in_samples(bits));
        add_burst(samples, sent);
        add_noise(samples, noise_variance(ebn0_db), engine);
        trellis->start(preamble_symbols(), shape, Complex(sent.gain), tracking);
        trellis->advance(samples.data(), bits);
        Symbols found;
        trellis->trace(bits - 1, trellis->best_state(bits - 1), found);
        found.resize(bits - 2);
        return found;
    }

    static Symbols head(const Sent& sent) { return {&sent.symbols[0], &sent.symbols[bits - 2]}; }

    Engine engine{1};
    Planar samples;
    const std::unique_ptr<Viterbi> trellis = Viterbi::make();
};

TEST_F(ViterbiTest, ReadsEveryCleanShapeAndGainsOneABit)
{
    for (const Shape shape :
         {Shape{}, {0.45f, 0.3f, 0.12f, 0, 0}, {0.55f, 0.5f, -0.12f, 0, 3e-3f}}) {
        Sent sent = random_burst();
        sent.h = shape.h, sent.bt = shape.bt;
        sent.at = samples_per_bit * shape.delay, sent.carrier = shape.carrier / samples_per_bit;
        EXPECT_EQ(detect(sent, 60, shape, steady.at(0.01f)), head(sent));
        EXPECT_NEAR(trellis->best_metric(bits - 1) / bits, 1, 0.02);
    }
}

TEST_F(ViterbiTest, ErrsAsRarelyAsTheMinimumDistanceAllows)
{
    constexpr int bursts = 40;
    constexpr double ebn0_db = 4;
    // The nearest paths swap two neighbouring symbols. Their squared distance is in units of 2 Eb.
    const Sent one{{1, 1, 1, 1, -1, 1, 1, 1}}, other{{1, 1, 1, -1, 1, 1, 1, 1}};
    double distance = 0;
    for (int n = 0; n < in_samples(8); ++n)
        distance += std::norm(one.value(n) - other.value(n)) / (2 * samples_per_bit);
    const auto theory = [&](double db) {
        return q_function(std::sqrt(distance * std::pow(10, db / 10)));
    };

    int wrong = 0;
    for (int k = 0; k < bursts; ++k) {
        const Sent sent = random_burst();
        const Symbols found = detect(sent, ebn0_db, {}, steady.at(noise_variance(ebn0_db) / 4));
        for (int bit = 0; bit < bits - 2; ++bit)
            wrong += found[bit] != sent.symbols[bit];
    }
    const double events = wrong / 2.0 / (bursts * (bits - preamble_bits));
    EXPECT_GT(events, theory(ebn0_db + 0.4));
    EXPECT_LT(events, theory(ebn0_db - 0.3));
}

TEST_F(ViterbiTest, LearnsTheIndexAndTheCarrier)
{
    for (const int side : {-1, 1}) {
        Sent sent = random_burst();
        sent.h += side * 0.045;
        sent.carrier = side * 40 / burst_rate;
        EXPECT_EQ(detect(sent, 12, {}, searching), head(sent));
        EXPECT_NEAR(trellis->shape_at(bits - 1).h, sent.h, 0.003);
        EXPECT_NEAR(trellis->shape_at(bits - 1).carrier * bit_rate, side * 40, 3);
    }
}

TEST_F(ViterbiTest, NoiseAloneLosesMetric)
{
    Sent nothing = random_burst();
    nothing.symbols.clear();
    detect(nothing, 10, {}, searching);
    EXPECT_LT(trellis->best_metric(bits - 1), -0.2 * bits);
}

TEST_F(ViterbiTest, AdvancingInPiecesChangesNothing)
{
    const Sent sent = random_burst();
    detect(sent, 5, {}, searching);
    const auto pieces = Viterbi::make();
    pieces->start(preamble_symbols(), {}, Complex(sent.gain), searching);
    for (const int step : {1, 31, 72, 73, 500, bits})
        pieces->advance(samples.data(), step);
    for (int state = 0; state < Viterbi::states; ++state)
        EXPECT_NEAR(pieces->metric(bits - 1, state), trellis->metric(bits - 1, state), 0.05);
}

TEST_F(ViterbiTest, WeighingIsTheForwardAlgorithm)
{
    constexpr float snr = 3;
    constexpr int states = Viterbi::states, first = preamble_bits + 8;
    detect(random_burst(), 5, {}, searching.at(1 / snr));
    trellis->weigh(snr);
    for (int step = first; step < 300; ++step)
        for (int state = 0; state < states; ++state) {
            const int winner = trellis->previous(step, state), loser = winner ^ states / 2;
            const double odds = std::exp(-snr * trellis->margin(step, state));
            const double all = trellis->multiplicity(step - 1, winner) +
                               odds * trellis->multiplicity(step - 1, loser);
            ASSERT_NEAR(trellis->multiplicity(step, state) / all, 1, 0.05) << step << " " << state;
        }
}

} // namespace
} // namespace gr::sparseais::ais
