// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/audio/decoder.h"

#include "ais/protocol/frame.h"

#include <numeric>

namespace gr::sparseais::ais::audio {
namespace {

constexpr int passes = 4, first_width = 4, full_width = 96;
/// Most bursts last this long. A failed reading is trusted no further.
constexpr std::size_t usual_bits = preamble_bits + 168 + crc_bits;
/// The best symbols for plain noise leave half of it unexplained.
constexpr float most_unexplained_at_first = 0.48f, most_unexplained = 0.4f;

} // namespace

void normalise(BitLevels& levels, const Symbols& preamble)
{
    const float mean = std::accumulate(&levels[8], &levels[training_bits], 0.0f) / 16;
    float gain = 0;
    for (int k = 8; k < preamble_bits; ++k)
        gain += (levels[k] - mean) * preamble[k] / (preamble_bits - 8);
    for (auto& level : levels)
        level = (level - mean) / gain;
}

Reading Decoder::decode(const BitLevels& levels, const Symbols& preamble)
{
    Reading reading = refine(levels, preamble, learnt_);
    // This transmitter may be unlike the earlier ones.
    if (reading.payload.empty() && !learnt_.empty())
        reading = refine(levels, preamble, {});
    return reading;
}

Reading Decoder::refine(const BitLevels& levels, const Symbols& preamble, const Evidence& start)
{
    Channel channel = Evidence(levels, preamble, nullptr).fit(start);
    // A fit to so few bits flatters itself.
    channel.noise = std::max(channel.noise, 0.2f);
    Symbols before;
    for (int pass = 0; pass < passes; ++pass) {
        Reading reading = search(levels, preamble, channel, pass ? full_width : first_width);
        if (reading.payload.empty() && reading.symbols.size() > usual_bits)
            reading.symbols.resize(usual_bits);
        channel = Evidence(levels, reading.symbols, &channel).fit(start);
        const Evidence evidence(levels, reading.symbols, &channel);
        channel = evidence.fit(start);
        const float unexplained = channel.noise / evidence.noise_without_symbols();
        if (!(unexplained < (pass ? most_unexplained : most_unexplained_at_first)))
            break;
        if (!reading.payload.empty()) {
            learnt_.learn(evidence);
            return reading;
        }
        if (pass && reading.symbols == before)
            break;
        before = reading.symbols;
    }
    return {};
}

} // namespace gr::sparseais::ais::audio
