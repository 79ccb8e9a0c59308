// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/acquisition/blind_synchroniser.h"
#include "ais/acquisition/preamble_scan.h"
#include "ais/acquisition/synchroniser.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr int guess = 512;

Sent report(int form, double late, double carrier_hz, Engine& engine)
{
    Sent sent{frame_symbols(random_report(engine), form % 2 ? -1 : 1, form / 2 % 2), guess + late};
    sent.carrier = carrier_hz / burst_rate;
    sent.gain = std::polar(1.0, uniform(-pi, pi, engine));
    return sent;
}

Planar received(const Sent& sent, double ebn0_db, Engine& engine, int count = guess + 256)
{
    Planar samples = silence(count);
    add_burst(samples, sent);
    add_noise(samples, std::norm(sent.gain) * noise_variance(ebn0_db), engine);
    return samples;
}

TEST(Synchroniser, FindsEachFormAnywhereInItsReachAndAtAnyScale)
{
    Engine engine(1);
    Synchroniser synchroniser;
    for (int trial = 0; trial < 40; ++trial) {
        const double late = uniform(-28, 28, engine), off_hz = uniform(-500, 500, engine);
        Sent sent = report(trial, late, 3e3 + off_hz, engine);
        sent.gain *= std::pow(10, trial % 5 * 4 - 10);
        const Planar samples = received(sent, 60, engine);
        const Sync sync = synchroniser.find(samples.data() + guess, 3e3 / burst_rate);
        EXPECT_EQ(sync.preamble(), Symbols(&sent.symbols[0], &sent.symbols[preamble_bits]));
        // It is only a start for the trellis: its grid has steps of 2 samples and 150 Hz.
        EXPECT_NEAR(sync.at, late, 1.25);
        EXPECT_NEAR(sync.carrier * burst_rate, 3e3 + off_hz, 30);
        EXPECT_NEAR(sync.amplitude / std::abs(sent.gain), 1, 0.08);
        EXPECT_GT(sync.quality, 0.85);
    }
}

TEST(Synchroniser, ItsCarrierIsWithinTwiceTheCramerRaoBoundAndItsSnrIsTrue)
{
    constexpr int trials = 200;
    constexpr double ebn0_db = 8, n = preamble_samples;
    Engine engine(2);
    Synchroniser synchroniser;
    double variance = 0, snr = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const Sent sent = report(trial, uniform(-8, 8, engine), uniform(-100, 100, engine), engine);
        const Sync sync = synchroniser.find(received(sent, ebn0_db, engine).data() + guess, 0);
        variance += square(sync.carrier - sent.carrier) / trials;
        snr += sync.snr() / trials;
    }
    // Rife and Boorstyn's, for a tone, which has no unknown delay.
    const double bound = 6 * noise_variance(ebn0_db) / (square(2 * pi) * n * (n * n - 1));
    EXPECT_NEAR(std::sqrt(variance / bound), 1.5, 0.5);
    EXPECT_NEAR(to_db(snr), ebn0_db, 1);
}

TEST(Synchroniser, NoiseAndSilenceHaveLittleQuality)
{
    Engine engine(3);
    Synchroniser synchroniser;
    EXPECT_EQ(synchroniser.find(silence(1024).data() + guess, 0).quality, 0);
    for (int trial = 0; trial < 50; ++trial)
        EXPECT_LT(synchroniser.find(received({}, 0, engine).data() + guess, 0).quality, 0.25);
}

std::vector<Trigger> triggers_in(const Planar& samples)
{
    PreambleScan scan;
    scan.set_noise({}, 1, 1);
    std::vector<Trigger> found;
    const int room = samples.size() - 2 * PreambleScan::window;
    scan.scan({samples.data()}, 0, room / PreambleScan::group * PreambleScan::group, found);
    return found;
}

TEST(PreambleScan, PeaksAtTheStartOnAnyCarrier)
{
    Engine engine(4);
    for (int trial = 0; trial < 24; ++trial) {
        const Sent sent = report(trial, uniform(0, 32, engine), 1e3 * (trial - 12), engine);
        const auto found = triggers_in(received(sent, 20, engine, guess + 400));
        ASSERT_FALSE(found.empty());
        const Trigger best = *std::max_element(
            found.begin(), found.end(), [](auto& a, auto& b) { return a.strength < b.strength; });
        // The scan knows one start of the training sequence; the other is the same a bit away.
        EXPECT_NEAR(best.at, sent.at, samples_per_bit + 2);
        EXPECT_NEAR(std::remainder(best.fine_carrier - sent.carrier, Trigger::alias_step / 2), 0,
                    150 / burst_rate);
        EXPECT_NEAR(best.rough_carrier, sent.carrier, 1e3 / burst_rate);
    }
}

TEST(PreambleScan, NoisePassesAFewTimesASecond)
{
    Engine engine(5);
    EXPECT_LT(triggers_in(received({}, 0, engine, 2 * burst_rate)).size(), 40);
}

TEST(BlindSynchroniser, FindsAStartWhoseTrainingIsBuried)
{
    Engine engine(6);
    BlindSynchroniser synchroniser;
    for (int trial = 0; trial < 12; ++trial) {
        const Sent sent =
            report(trial, uniform(-40, 40, engine), uniform(-200, 200, engine), engine);
        Planar samples = received(sent, 20, engine, guess + in_samples(slot_bits + 64));
        add_burst(samples, {random_symbols(10, engine), sent.at, 0.5, 0.4, 0.01, 1});
        const Sync sync = synchroniser.find(samples.data() + guess, 0);
        ASSERT_TRUE(sync.quality > 0 && sync.blind) << trial;
        EXPECT_NEAR(guess + sync.at, sent.at, 0.5) << trial;
        EXPECT_NEAR(sync.carrier, sent.carrier, 20 / burst_rate) << trial;
        EXPECT_EQ(sync.preamble().back(), sent.symbols[preamble_bits - 1]) << trial;
    }
}

} // namespace
} // namespace gr::sparseais::ais
