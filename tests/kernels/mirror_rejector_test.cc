// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/mirror_rejector.h"
#include "ais/protocol/frame.h"
#include "reference.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

using namespace reference;

constexpr double centre_hz = 162e6;

Burst heard(const Payload& payload, char channel, double level_dbfs, double carrier_hz)
{
    Burst burst;
    burst.channel = channel, burst.toa_s = 1, burst.freq_offset_hz = carrier_hz;
    burst.level_dbfs = level_dbfs, burst.snr_db = level_dbfs + 60;
    burst.payload = payload;
    burst.symbols = frame_symbols(payload);
    Sent sent{frame_symbols(payload), in_samples(lead_bits)};
    sent.gain = std::pow(10, level_dbfs / 20);
    for (int n = 0; n < in_samples(lead_bits + sent.symbols.size() + tail_bits); ++n)
        burst.samples.emplace_back(sent.value(n));
    return burst;
}

class MirrorRejectorTest : public testing::Test {
protected:
    MirrorRejectorTest()
    {
        for (Complex& sample : image.samples)
            sample = std::conj(sample);
        image.symbols = frame_symbols(image.payload, -1);
    }

    /// The channels of what passes, when `other` comes in a later call.
    std::string passes(const Burst& other) const
    {
        MirrorRejector rejector(centre_hz);
        std::string channels;
        for (std::vector<Burst> bursts : {std::vector{original}, {other}}) {
            rejector.filter(bursts);
            for (const Burst& burst : bursts)
                channels += burst.channel;
        }
        return channels;
    }

    static Burst failed(Burst burst, double late_bits)
    {
        burst.payload.clear();
        burst.toa_s += late_bits / bit_rate;
        burst.samples.erase(burst.samples.begin(), burst.samples.begin() + in_samples(late_bits));
        return burst;
    }

    Engine engine{1};
    const Burst original = heard(random_report(engine), 'A', -10, 300);
    Burst image = heard(original.payload, 'B', -40, -300);
};

TEST_F(MirrorRejectorTest, DropsAnImageWhetherOrNotItDecoded)
{
    EXPECT_EQ(passes(image), "A");
    EXPECT_EQ(passes(failed(image, 0)), "A");
    EXPECT_EQ(passes(failed(image, 4)), "A");

    std::vector<Burst> together = {image, original};
    MirrorRejector(centre_hz).filter(together);
    ASSERT_EQ(together.size(), 1);
    EXPECT_EQ(together[0].channel, 'A');
}

TEST_F(MirrorRejectorTest, DropsTheImageOfABurstThatLiesUnreadUnderAnother)
{
    Burst above = heard(random_report(engine), 'A', 0, 300);
    above.collided = true;
    for (std::size_t n = 0; n < std::min(above.length(), original.length()); ++n)
        above.samples[n] += original.samples[n];
    std::vector<Burst> bursts = {above, image};
    MirrorRejector(centre_hz).filter(bursts);
    ASSERT_EQ(bursts.size(), 1);
    EXPECT_EQ(bursts[0].channel, 'A');
}

TEST_F(MirrorRejectorTest, KeepsAnotherShipInTheSameSlot)
{
    const Burst other = heard(random_report(engine), 'B', -40, -300);
    EXPECT_EQ(passes(other), "AB");
    EXPECT_EQ(passes(failed(other, 4)), "AB");
}

TEST_F(MirrorRejectorTest, KeepsTheSameMessageSentAgain)
{
    image.toa_s += slot_bits / bit_rate;
    EXPECT_EQ(passes(image), "AB");
}

} // namespace
} // namespace gr::sparseais::ais
