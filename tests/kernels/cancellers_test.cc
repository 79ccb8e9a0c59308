// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/cancellation/successive_canceller.h"
#include "ais/frontend/dc_blocker.h"
#include "ais/frontend/impulse_blanker.h"
#include "ais/frontend/mirror_canceller.h"
#include "ais/frontend/spur_canceller.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr int block = 128, second = burst_rate;

/// Noise of power 1, and a ship in every third slot.
Planar busy_channel(int count, double amplitude, int first, Engine& engine)
{
    Planar samples = silence(count);
    add_noise(samples, 1, engine);
    for (int at = first; at < count; at += in_samples(3 * slot_bits))
        add_burst(samples, {random_symbols(224, engine), 1.0 * at, 0.5, 0.4,
                            uniform(-0.01, 0.01, engine), amplitude});
    return samples;
}

/// Over the last quarter of a second.
double late_error_db(const Planar& cleaned, const Planar& wanted)
{
    const int count = second / 4, first = wanted.size() - count;
    return to_db(mean_square_difference(cleaned.data() + first, wanted.data() + first, count));
}

void cancel_spurs(Planar& samples)
{
    SpurCanceller canceller;
    for (int at = SteadySpectrum::size; at + block <= samples.size(); at += block)
        canceller.process(samples.data() + at, block);
}

TEST(SpurCanceller, TakesCarriersUnderTheNoiseAndLeavesTheShips)
{
    Engine engine(1);
    const Planar wanted = busy_channel(2 * second, 5, 0, engine);
    Planar samples = wanted;
    add_tone(samples, 1234 / burst_rate, 30);
    add_tone(samples, -4321 / burst_rate, 3);
    cancel_spurs(samples);
    EXPECT_LT(late_error_db(samples, wanted), -13);
}

TEST(SpurCanceller, LeavesAChannelWithoutOneUntouched)
{
    Engine engine(2);
    const Planar wanted = busy_channel(second, 20, 0, engine);
    Planar samples = wanted;
    cancel_spurs(samples);
    EXPECT_EQ(mean_square_difference(samples.data(), wanted.data(), second), 0);
}

TEST(MirrorCanceller, TakesEachChannelsImageOutOfTheOther)
{
    Engine engine(3);
    const Planar wanted[] = {busy_channel(second / 2, 100, 0, engine),
                             busy_channel(second / 2, 100, in_samples(slot_bits), engine)};
    for (const Complex image : {Complex(0.03f, -0.04f), Complex()}) {
        Planar heard[] = {wanted[0], wanted[1]};
        for (const int c : {0, 1})
            for (int n = 0; n < wanted[c].size(); ++n) {
                const Complex added = image * std::conj(wanted[1 - c].data()[n]);
                heard[c].data().re[n] += added.real(), heard[c].data().im[n] += added.imag();
            }
        MirrorCanceller canceller;
        for (int at = 0; at < wanted[0].size(); at += block)
            canceller.process(heard[0].data() + at, heard[1].data() + at, block);
        // What is left is the image's image, a share of |image|^2 of the channel's own amplitude.
        const double left = square(std::norm(image)) * mean_power(wanted[0].data(), second / 2);
        for (const int c : {0, 1})
            EXPECT_LE(late_error_db(heard[c], wanted[c]), to_db(2 * left));
    }
}

TEST(DcBlocker, TakesOutTheOffsetAndNothingOfAStrongBurst)
{
    Engine engine(4);
    const Planar wanted = busy_channel(second, 300, 1000, engine);
    Planar samples = wanted;
    add_tone(samples, 0, {4, -3});
    DcBlocker blocker;
    for (int at = 0; at < second; at += block)
        blocker.process(samples.data() + at, block, block / burst_rate);
    EXPECT_LT(late_error_db(samples, wanted), -30);
}

TEST(ImpulseBlanker, ZeroesClicksAndNotTheEdgesOfBursts)
{
    constexpr int count = 4096;
    Engine engine(5);
    const Planar wanted = busy_channel(count, 100, 1500, engine);
    Planar samples = wanted;
    for (const int click : {200, 207, 1000, 3000})
        samples.data().im[click] = 100;
    blank_impulses(samples.data(), count);
    for (const int click : {200, 207, 1000, 3000})
        EXPECT_EQ(samples.data()[click], Complex()) << click;
    EXPECT_EQ(mean_square_difference(samples.data() + 1100, wanted.data() + 1100, 1800), 0);
}

TEST(SuccessiveCanceller, PeelsBurstsOffInTurnAndGivesEachAlone)
{
    constexpr int start = 8000, count = 12'800;
    const double ebn0_db[] = {44, 30, 16}, late[] = {0, 170.4, -90.7};
    Engine engine(6);
    Planar samples = silence(count);
    add_noise(samples, 1, engine);
    std::vector<Payload> payloads;
    for (int k = 0; k < 3; ++k)
        add_burst(samples, {frame_symbols(payloads.emplace_back(random_report(engine))),
                            start + late[k], 0.47 + 0.03 * k, 0.4, (300 - 250 * k) / burst_rate,
                            std::polar(1 / std::sqrt(noise_variance(ebn0_db[k])), 1.0 * k)});

    SuccessiveCanceller canceller('A', 1, 1);
    std::vector<Burst> found;
    for (int at = 0; at < count; at += block) {
        copy(samples.data() + at, block, canceller.stream().samples(0).append(block));
        canceller.work(found);
    }
    canceller.finish(found);

    ASSERT_EQ(found.size(), 3);
    std::sort(found.begin(), found.end(), [](auto& a, auto& b) { return a.snr_db > b.snr_db; });
    for (int k = 0; k < 3; ++k) {
        EXPECT_EQ(found[k].payload, payloads[k]);
        EXPECT_TRUE(found[k].collided);
        EXPECT_NEAR(found[k].toa_s * burst_rate, start + late[k], 0.15);
        EXPECT_NEAR(found[k].snr_db, ebn0_db[k], 1.5);
    }
    double power = 0;
    for (int n = in_samples(lead_bits); n < in_samples(lead_bits + 200); ++n)
        power += std::norm(found[2].samples[n]) / in_samples(200);
    // With the others left in, it would be 28 dB more.
    EXPECT_NEAR(to_db(power), to_db(1 + 1 / noise_variance(ebn0_db[2])), 1.5);
}

} // namespace
} // namespace gr::sparseais::ais
