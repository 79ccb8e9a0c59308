// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/joint_viterbi.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr int steps = 200, lead = 4;

class JointViterbiTest : public testing::Test {
protected:
    /// Bit `lead` starts `delay_bits` after the first sample.
    Sent random_burst(double amplitude, double delay_bits, double carrier_hz, int bits = steps + 12)
    {
        Sent sent{random_symbols(bits, engine), samples_per_bit * (delay_bits - lead)};
        sent.h = uniform(0.46, 0.54, engine);
        sent.carrier = carrier_hz / burst_rate;
        sent.gain = std::polar(amplitude, uniform(-pi, pi, engine));
        return sent;
    }

    static JointViterbi::Source source(const Sent& sent, double error_hz)
    {
        const Shape shape{float(sent.h), float(sent.bt), float(sent.at / samples_per_bit + lead), 0,
                          float(sent.carrier * samples_per_bit + error_hz / bit_rate)};
        const auto* symbol = &sent.symbols[lead];
        return {shape,
                {symbol[-1], symbol[0], symbol[1]},
                Complex(sent.value(0)),
                static_cast<int>(sent.symbols.size()) - lead};
    }

    /// Of both bursts, but for the last symbols, which are unsure.
    int wrong_symbols(const std::array<Sent, 2>& pair, double ebn0_db, double error_hz = 0)
    {
        Planar samples = silence(in_samples(steps));
        for (const Sent& sent : pair)
            add_burst(samples, sent);
        add_noise(samples, noise_variance(ebn0_db), engine);
        const auto found = trellis.run(
            samples.data(), steps, {source(pair[0], error_hz), source(pair[1], -error_hz)}, 0.22f);
        int wrong = 0;
        for (int s = 0; s < 2; ++s)
            for (int t = 0; t < std::min<int>(steps, pair[s].symbols.size() - lead) - 6; ++t)
                wrong += found[s][t] != pair[s].symbols[lead + 1 + t];
        return wrong;
    }

    Engine engine{1};
    JointViterbi trellis;
};

TEST_F(JointViterbiTest, ReadsBothAtAnyRatioOfLevels)
{
    for (const double second : {1.0, 0.9, 0.7, 0.5, 0.3}) {
        int clean = 0;
        for (int trial = 0; trial < 10; ++trial) {
            const double delay = uniform(-0.35, 0.6, engine), hz = uniform(200, 900, engine);
            clean += !wrong_symbols({random_burst(1, 0.1, 0), random_burst(second, delay, hz)}, 30);
        }
        // Two bursts of one level can swap places wherever their phases meet.
        EXPECT_GE(clean, second < 1 ? 9 : 6) << second;
    }
}

TEST_F(JointViterbiTest, FollowsCarriersThatAreOut)
{
    for (int trial = 0; trial < 10; ++trial)
        EXPECT_EQ(wrong_symbols({random_burst(1, 0, -300), random_burst(0.6, 0.4, 400)}, 25, 30),
                  0);
}

TEST_F(JointViterbiTest, GoesOnWithOneOnceTheOtherHasEnded)
{
    for (const int ends : {0, 1}) {
        std::array pair{random_burst(1, 0, -300), random_burst(0.7, 0.3, 400)};
        pair[ends].symbols.resize(80);
        EXPECT_EQ(wrong_symbols(pair, 25), 0) << ends;
    }
}

} // namespace
} // namespace gr::sparseais::ais
