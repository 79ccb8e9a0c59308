// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/list_viterbi.h"
#include "ais/protocol/frame.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

// A frame, with its stuffing and a few bits more.
constexpr int steps = 238;

class ListViterbiTest : public testing::Test {
protected:
    /// What the best path alone gives.
    std::optional<Payload> run(const Planar& samples, float snr)
    {
        trellis->start(preamble_symbols(), {}, 1, {1 / snr, 3e-5f, 1e-9f, 1, 4e-6f, 1e-5f});
        trellis->advance(samples.data(), steps);
        Symbols best;
        trellis->trace(steps - 1, trellis->best_state(steps - 1), best);
        return deframe(&best[preamble_bits - 1], best.size() - preamble_bits + 1);
    }

    std::optional<Payload> search(float snr)
    {
        return list.find_ends(*trellis, snr) ? list.search(*trellis) : std::nullopt;
    }

    /// The frame, leaning by `share` towards one with two neighbours swapped near each place.
    static Planar leaning(const Payload& payload, double share, std::vector<int> places)
    {
        Sent right{frame_symbols(payload)}, wrong = right;
        for (int place : places) {
            while (right.symbols[place] == right.symbols[place + 1])
                ++place;
            std::swap(wrong.symbols[place], wrong.symbols[place + 1]);
        }
        right.gain = 1 - share, wrong.gain = share;
        Planar samples = silence(in_samples(steps));
        add_burst(samples, right);
        add_burst(samples, wrong);
        return samples;
    }

    Engine engine{1};
    const std::unique_ptr<Viterbi> trellis = Viterbi::make();
    ListViterbi list;
};

TEST_F(ListViterbiTest, FindsTheClosingFlag)
{
    for (int trial = 0; trial < 10; ++trial) {
        const Payload payload = random_report(engine);
        EXPECT_EQ(run(leaning(payload, 0, {}), 5), payload);
        EXPECT_EQ(list.find_ends(*trellis, 5), frame_symbols(payload).size());
        EXPECT_EQ(list.search(*trellis), payload);
    }
}

TEST_F(ListViterbiTest, MendsCloseCalls)
{
    for (const auto& places : {std::vector{40}, {200}, {70, 150}, {50, 110, 190}}) {
        const Payload payload = random_report(engine);
        EXPECT_FALSE(run(leaning(payload, 0.52, places), 5));
        EXPECT_EQ(search(5), payload) << places[0];
    }
}

TEST_F(ListViterbiTest, DoesNotOverruleClearSamples)
{
    EXPECT_FALSE(run(leaning(random_report(engine), 1, {100}), 10));
    EXPECT_FALSE(search(10));
}

TEST_F(ListViterbiTest, GainsOverTheBestPathAndInventsNothing)
{
    constexpr int trials = 150;
    constexpr double ebn0_db = 5.5;
    const float snr = std::pow(10, ebn0_db / 10);
    int by_best = 0, by_list = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const Payload payload = random_report(engine);
        Planar samples = silence(in_samples(steps));
        add_burst(samples, {frame_symbols(payload)});
        add_noise(samples, noise_variance(ebn0_db), engine);
        by_best += run(samples, snr) == payload;
        const auto listed = search(snr);
        EXPECT_EQ(listed.value_or(payload), payload);
        by_list += listed.has_value();
    }
    EXPECT_GT(by_best, 0.3 * trials);
    EXPECT_GT(by_list, by_best + 0.2 * trials);
}

} // namespace
} // namespace gr::sparseais::ais
