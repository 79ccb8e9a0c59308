// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/audio/search.h"

#include "ais/protocol/frame.h"
#include "ais/protocol/oddity.h"

#include <algorithm>
#include <cmath>

namespace gr::sparseais::ais::audio {
namespace {

constexpr int stuffed_ones = 5, flag_ones = 6, closed = 7;
/// A wrong sequence passes the CRC once in 2^15 tries, so only likely ones get a try.
constexpr float least_chance = 0.02f, sure_chance = 0.9f;
/// Mean log-likelihood per bit below which the burst is over and noise has returned.
constexpr float lost_fit = -1.6f;

struct Path {
    /// The sequence's probability, among all that there are.
    float chance = 1;
    float slow = 0;
    /// A bit per symbol, the newest lowest.
    unsigned recent = 0;
    int ones = 0, data_bits = 0;
    /// Where its last symbol lies in the tree.
    int node = -1;

    void append(bool high)
    {
        // The slow average stops short of the symbol whose level is predicted.
        slow += Channel::slow_gain * ((recent >> Channel::later_symbols & 1 ? 1 : -1) - slow);
        recent = recent << 1 | high;
    }

    /// False if no frame can go on with this bit.
    bool frame(bool one)
    {
        if (ones == flag_ones) {
            ones = closed;
            return !one;
        }
        data_bits += ones != stuffed_ones;
        ones = one ? ones + 1 : 0;
        // By its sixth one, a closing flag has passed for six bits of data.
        return ones < flag_ones ||
               (data_bits % 8 == flag_ones && data_bits > 8 * min_payload_bytes + crc_bits);
    }
};

class Tree {
public:
    int grow(int parent, bool high)
    {
        nodes_.push_back({parent, high});
        return nodes_.size() - 1;
    }

    Symbols trace(int node, Symbols start) const
    {
        const std::size_t known = start.size();
        for (; node >= 0; node = nodes_[node].first)
            start.push_back(nodes_[node].second ? 1 : -1);
        std::reverse(start.begin() + known, start.end());
        return start;
    }

private:
    std::vector<std::pair<int, bool>> nodes_;
};

void keep_likeliest(std::vector<Path>& paths, float best, std::size_t width)
{
    const auto faint = [best](const Path& path) { return path.chance < 1e-4f * best; };
    paths.erase(std::remove_if(paths.begin(), paths.end(), faint), paths.end());
    if (paths.size() > width) {
        std::nth_element(paths.begin(), paths.begin() + width, paths.end(),
                         [](const Path& a, const Path& b) { return a.chance > b.chance; });
        paths.resize(width);
    }
}

Payload checked_payload(const Symbols& symbols, float chance)
{
    const auto payload = deframe(&symbols[preamble_bits - 1], symbols.size() - preamble_bits + 1);
    if (!payload)
        return {};
    // The odder a message, the likelier its sequence must be.
    const float needed =
        std::min(sure_chance, least_chance * std::exp(2 * oddity_handicap(*payload)));
    return chance >= needed ? *payload : Payload();
}

} // namespace

Reading search(const BitLevels& levels, const Symbols& preamble, const Channel& channel, int width)
{
    const BitLevels white = channel.whiten(levels);
    const auto expected = channel.expected_levels();
    const float sharpness = 1 / (Channel::freedom * channel.noise * channel.noise);

    std::vector<Path> paths(1), grown;
    for (const auto symbol : preamble)
        paths[0].append(symbol > 0);
    Tree tree;
    int likeliest = -1;
    float open = 1, fit = 0;
    for (std::size_t n = preamble.size() - Channel::later_symbols; n < white.size(); ++n) {
        grown.clear();
        float total = 0, best = 0;
        for (const Path& path : paths)
            for (const bool high : {false, true}) {
                Path next = path;
                if (!next.frame(high == (path.recent & 1)))
                    continue;
                next.append(high);
                const float miss = white[n] - expected[next.recent % Channel::patterns] -
                                   channel.weights[Channel::slow_symbols] * next.slow;
                const float spread = 1 + sharpness * miss * miss;
                static_assert((Channel::freedom + 1) / 2 == 2);
                next.chance /= spread * spread;
                total += next.chance;
                best = std::max(best, next.chance);
                grown.push_back(next);
            }
        if (!(total > 0))
            break;
        fit += (std::log(total / open) - fit) / 32;
        keep_likeliest(grown, best, width);

        // Sequences that were dropped keep their share of the probability.
        const float scale = open / total;
        float ended = open = 0;
        paths.clear();
        for (Path& path : grown) {
            path.node = tree.grow(path.node, path.recent & 1);
            if (path.chance == best)
                likeliest = path.node;
            path.chance *= scale;
            (path.ones == closed ? ended : open) += path.chance;
            if (path.ones != closed)
                paths.push_back(path);
            else if (path.chance >= least_chance) {
                Reading reading{tree.trace(path.node, preamble), {}};
                reading.payload = checked_payload(reading.symbols, path.chance);
                if (!reading.payload.empty())
                    return reading;
            }
        }
        if (ended > 10 * open || fit < lost_fit || (open < least_chance && n > slot_bits))
            break;
    }
    return {tree.trace(likeliest, preamble), {}};
}

} // namespace gr::sparseais::ais::audio
