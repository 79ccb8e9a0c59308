// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/pair_reader.h"

#include "ais/protocol/plausibility.h"
#include "ais/acquisition/preamble_match.h"
#include "dsp/vector_ops.h"

#include <utility>

namespace gr::sparseais::ais {
namespace {

// A reading's start may be out by this many bits.
constexpr int slip_bits = 8;
constexpr int usual_bits = 224;

/// Where the first closing flag ends that leaves room for a usual message; or the symbols' end.
std::size_t frame_length(const Symbols& symbols)
{
    int run = 1;
    for (std::size_t k = usual_bits - 2 * flag_bits - 1; k + 1 < symbols.size(); ++k) {
        run = symbols[k] == symbols[k - 1] ? run + 1 : 1;
        if (run == flag_bits - 1)
            return k + 2;
    }
    return symbols.size();
}

/// Takes up newly detected symbols, of which the first lies `slip_bits` before the reading's start.
void adopt(const Symbols& detected, Reading& reading)
{
    const PreambleMatch match = match_preamble(detected, 2 * slip_bits);
    reading.shift((match.start - slip_bits) * samples_per_bit);
    reading.symbols = preamble_symbols(match.first_symbol, match.first_training_bit);
    reading.symbols.insert(reading.symbols.end(), detected.begin() + match.start + preamble_bits,
                           detected.end());
    const auto payload =
        deframe(&reading.symbols[preamble_bits - 1], reading.symbols.size() - preamble_bits + 1);
    if (payload && plausible(*payload)) {
        reading.payload = *payload;
        reading.symbols = frame_symbols(*payload, match.first_symbol, match.first_training_bit);
    } else {
        reading.symbols.resize(frame_length(reading.symbols));
    }
}

} // namespace

/// The stream less the reading, as an array that positions index.
Output PairReader::without(Input stream, const Reading& reading)
{
    const int count = std::max<int>(end_, reading.end()) + Planar::slack - begin_;
    const Output rest = rest_.resize(count);
    copy(stream + begin_, end_ - begin_, rest);
    reading.add_to(rest + (reading.first - begin_), -1);
    return rest + -begin_;
}

/// Where the two readings explain the samples best, both are most likely right.
std::optional<int> PairReader::clearest_place(Input stream, const Pair& pair)
{
    constexpr int half = 8 * samples_per_bit;
    const Output rest = without(stream, pair[0]);
    const int count = std::min<int>(pair[1].waveform.size(), end_ - pair[1].first);
    add_scaled(pair[1].waveform.data(), count, -1, rest + pair[1].first);
    const int last = std::min<int>({end_, int(pair[0].end()), int(pair[1].end())}) - half;
    // Past the preambles if possible, since one of those explains the other.
    const int overlap = std::max(pair[0].first, pair[1].first) + half;
    const int first = std::max(overlap, std::min(overlap + preamble_samples, last - half));
    std::optional<int> best;
    float least = INFINITY;
    for (int place = first; place <= last; place += half / 2) {
        const float left = correlate(rest + (place - half), rest + (place - half), 2 * half).real();
        if (left < least)
            least = left, best = place;
    }
    return best;
}

/// Runs the trellis both ways from the anchor.
void PairReader::detect(Input stream, int anchor, float agility, Pair& pair)
{
    const float scale = 1 / pair[0].amplitude;
    std::array<JointTrellis::Source, 2> onward, backward;
    int bits[2];
    for (int s = 0; s < 2; ++s) {
        const Reading& reading = pair[s];
        const double place = (anchor - reading.at) / samples_per_bit;
        const int bit = bits[s] = std::lround(place - 0.125);
        const std::int8_t* symbol = &reading.symbols[bit];
        const Input value = reading.waveform.data() + (anchor - reading.first);
        Shape shape{reading.h, reading.bt, static_cast<float>(bit - place), 0,
                    static_cast<float>(reading.carrier * samples_per_bit)};
        onward[s] = {shape, {symbol[-1], symbol[0], symbol[1]}, value[0] * scale, INT32_MAX};
        shape.delay = -shape.delay - 1.0f / samples_per_bit;
        backward[s] = {shape,
                       {symbol[0], symbol[-1], symbol[-2]},
                       std::conj(value[-1]) * scale,
                       bit + ramp_bits / 2};
    }
    const int steps = (end_ - anchor) / samples_per_bit;
    const int back_steps = std::max(bits[0], bits[1]) + slip_bits;
    const Output samples = rest_.resize(std::max(steps, back_steps) * samples_per_bit);
    normalise(stream + anchor, steps * samples_per_bit, 0, 0, pair[0].amplitude, samples);
    const auto later = trellis_.run(samples, steps, onward, agility);
    reverse(stream + (anchor - 1), back_steps * samples_per_bit, samples);
    normalise(samples, back_steps * samples_per_bit, 0, 0, pair[0].amplitude, samples);
    const auto earlier = trellis_.run(samples, back_steps, backward, agility);
    for (int s = 0; s < 2; ++s) {
        Symbols detected(earlier[s].rend() - (bits[s] - 1 + slip_bits), earlier[s].rend());
        detected.insert(detected.end(), {pair[s].symbols[bits[s] - 1], pair[s].symbols[bits[s]]});
        detected.insert(detected.end(), later[s].begin(), later[s].end() - 2);
        if (detected.size() > preamble_bits + 4 * slip_bits)
            adopt(detected, pair[s]);
    }
}

std::optional<Reading> PairReader::read(Input stream, int available, Pair pair,
                                        Demodulator& demodulator)
{
    // Only as far as the one that ends first: with that gone, the other is alone.
    end_ = available;
    for (const Reading& reading : pair)
        end_ = std::min<int>(end_,
                             std::max(reading.end(), reading.first + usual_bits * samples_per_bit) +
                                 20 * samples_per_bit);
    const auto refit = [&](int s) {
        demodulator.refit(without(stream, pair[1 - s]) + pair[s].first, pair[s]);
    };
    const std::int64_t earliest = std::min(pair[0].first, pair[1].first);
    begin_ = earliest - 2 * before;
    for (int round = 0; round < 6; ++round) {
        const auto anchor = clearest_place(stream, pair);
        if (!anchor || std::min(pair[0].first, pair[1].first) < earliest - before / 2)
            break;
        const Pair old = pair;
        detect(stream, *anchor, 0.22f, pair);
        // Each is first fitted beside the other's old waveform, then beside its new one.
        const Reading second = std::exchange(pair[1], old[1]);
        refit(0);
        pair[1] = second;
        refit(1);
        refit(0);
        for (Reading& reading : pair) {
            // With much unexplained, a right CRC could be luck.
            if (reading.decoded() && reading.noise < 0.1f)
                return reading;
            reading.payload.clear();
        }
        if (pair[0].symbols == old[0].symbols && pair[1].symbols == old[1].symbols)
            break;
    }
    return std::nullopt;
}

} // namespace gr::sparseais::ais
