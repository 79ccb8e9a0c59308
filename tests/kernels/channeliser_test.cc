// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/frontend/channeliser.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr double centre_hz = 162e6, channel_a_hz = -25e3, channel_b_hz = 25e3;
/// Output samples in which the filters are still filling.
constexpr int settling = 100;

/// Channels A and B. `between` is called before each block.
template <class Between>
std::array<Planar, 2> channelise(Channeliser& channeliser, const Planar& in, int block,
                                 Between between)
{
    std::array<Planar, 2> out;
    Planar* const outlets[] = {&out[0], &out[1]};
    for (int done = 0; done + block <= in.size(); done += block) {
        between(done);
        copy(in.data() + done, block, channeliser.input(block));
        channeliser.process(outlets);
    }
    return out;
}

std::array<Planar, 2> channelise(Channeliser&& channeliser, const Planar& in, int block = 256)
{
    return channelise(channeliser, in, block, [](int) {});
}

Planar tone(double hz, double rate, double seconds = 0.012)
{
    Planar samples = silence(rate * seconds);
    add_tone(samples, hz / rate, 1);
    return samples;
}

double error_db(const Planar& out, double hz)
{
    const Planar expected = tone(hz, burst_rate, (out.size() + 1) / burst_rate);
    EXPECT_GT(out.size(), 2 * settling);
    return to_db(mean_square_difference(out.data() + settling, expected.data() + settling,
                                        out.size() - settling));
}

double level_db(const Planar& out)
{
    return to_db(mean_power(out.data() + settling, out.size() - settling));
}

class ChanneliserAtRate : public testing::TestWithParam<double> {
protected:
    Channeliser make(bool narrow) const
    {
        Channeliser channeliser(GetParam(), centre_hz, "AB");
        channeliser.set_width(narrow ? FilterWidth::narrow : FilterWidth::wide);
        return channeliser;
    }
};

TEST_P(ChanneliserAtRate, AToneComesOutOfItsOwnChannelWithNoDelayOrLoss)
{
    for (const double hz : {-6e3, 1234.0}) {
        const auto [a, b] = channelise(make(true), tone(channel_b_hz + hz, GetParam()));
        EXPECT_LT(error_db(b, hz), -50) << hz;
        EXPECT_LT(level_db(a), -75) << hz;
    }
    EXPECT_LT(error_db(channelise(make(false), tone(channel_a_hz + 12e3, GetParam()))[0], 12e3),
              -45);
}

TEST_P(ChanneliserAtRate, NothingElseLeaksOrAliasesIntoTheNarrowChannel)
{
    // Whatever a halving folds on to the channel, and the neighbours.
    std::vector<double> offsets_hz = {15e3, -15e3, 25e3, burst_rate, -burst_rate};
    for (double fold_hz = GetParam() / 2; fold_hz > 20e3; fold_hz /= 2)
        offsets_hz.insert(offsets_hz.end(), {fold_hz + 5e3, -fold_hz - 5e3});
    for (const double hz : offsets_hz)
        EXPECT_LT(level_db(channelise(make(true), tone(channel_a_hz + hz, GetParam()))[0]), -73)
            << hz;
}

INSTANTIATE_TEST_SUITE_P(, ChanneliserAtRate, testing::Values(96e3, 250e3, 288e3, 1'234'567));

TEST(Channeliser, NoiseFillsTheShareThatItStates)
{
    constexpr double rate = 96e3;
    Engine engine(1);
    Planar noise = silence(60'000);
    add_noise(noise, rate / burst_rate, engine);
    for (const bool narrow : {false, true}) {
        Channeliser channeliser(rate, centre_hz, "AB");
        channeliser.set_width(narrow ? FilterWidth::narrow : FilterWidth::wide);
        const float share = channeliser.noise_share();
        EXPECT_NEAR(level_db(channelise(std::move(channeliser), noise)[0]), to_db(share), 0.12);
    }
}

TEST(Channeliser, FollowingMovesThePassbandAndNotTheSignal)
{
    constexpr double rate = 288e3, hz = 9e3;
    Channeliser channeliser(rate, centre_hz, "AB");
    const auto out = channelise(channeliser, tone(channel_a_hz + hz, rate, 0.04), 512, [&](int at) {
        if (at == 2048 || at == 6144)
            channeliser.follow(at == 2048 ? 8e3 : 10e3);
        channeliser.set_width(static_cast<FilterWidth>(at / 4096 % 3));
    });
    EXPECT_LT(error_db(out[0], hz), -40);
}

TEST(Channeliser, TheSizeOfItsBlocksChangesNothing)
{
    Engine engine(2);
    Planar noise = silence(8192);
    add_noise(noise, 1, engine);
    const Planar small = channelise({500e3, 161.9e6, "AB"}, noise, lanes)[1];
    const Planar large = channelise({500e3, 161.9e6, "AB"}, noise, 4096)[1];
    ASSERT_EQ(small.size(), large.size());
    EXPECT_LT(to_db(mean_square_difference(small.data(), large.data(), small.size())), -90);
}

} // namespace
} // namespace gr::sparseais::ais
