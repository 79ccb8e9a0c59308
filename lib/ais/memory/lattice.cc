// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/lattice.h"

#include "ais/protocol/frame.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

namespace gr::sparseais::ais::memory {
namespace {

constexpr int most_bits = 8 * max_payload_bytes;

/// The CRC is affine, so each bit that is 1 changes it by a pattern of its own. That depends only
/// on how many bits of the message follow.
const std::array<std::uint16_t, most_bits>& crc_patterns()
{
    static const auto patterns = [] {
        std::array<std::uint16_t, most_bits> by_following{};
        for (int following = 0; following < most_bits; ++following) {
            Payload message(following / 8 + 1);
            const unsigned of_zeros = frame_crc(message.data(), message.size());
            message[0] = 0x80 >> following % 8;
            by_following[following] = frame_crc(message.data(), message.size()) ^ of_zeros;
        }
        return by_following;
    }();
    return patterns;
}

} // namespace

void Lattice::reset(int bytes)
{
    bytes_ = bytes;
    levels_ = from_base_ = level_start_ = 0;
    to_base_ = 1;
    edges_.clear();
}

void Lattice::close_level(int nodes)
{
    for (; level_start_ < edges_.size(); ++level_start_) {
        edges_[level_start_].from += from_base_;
        edges_[level_start_].to += to_base_;
    }
    from_base_ = to_base_;
    to_base_ += nodes;
    ++levels_;
}

void Lattice::weigh()
{
    totals_.assign(to_base_, 0);
    for (const Edge& edge : edges_)
        totals_[edge.to] += edge.weight;
    node_shares_.assign(to_base_, 0);
    node_shares_.back() = 1;
    const auto& patterns = crc_patterns();
    const int data_bits = 8 * bytes_;
    // Most edges led to paths that died later.
    constexpr float negligible = 1e-10f;
    for (auto edge = edges_.rbegin(); edge != edges_.rend(); ++edge) {
        edge->share = node_shares_[edge->to] * (edge->weight / totals_[edge->to]);
        if (!(edge->share > negligible))
            continue;
        node_shares_[edge->from] += edge->share;
        for (std::uint32_t bits = edge->bits; bits; bits &= bits - 1) {
            const int past = edge->first + __builtin_ctz(bits) - data_bits;
            edge->syndrome ^= past < 0 ? patterns[-1 - past] : past < crc_bits ? 1 << past : 0;
        }
    }
    const auto is_dead = [](const Weighed& edge) { return !(edge.share > negligible); };
    edges_.erase(std::remove_if(edges_.begin(), edges_.end(), is_dead), edges_.end());
    sort_ways(front_, true);
    sort_ways(back_, false);
}

void Lattice::sort_ways(Side& side, bool forward) const
{
    std::vector<int>& first = side.first_way;
    first.assign(to_base_ + 2, 0);
    for (const Edge& edge : edges_)
        ++first[(forward ? edge.from : edge.to) + 2];
    std::partial_sum(first.begin(), first.end(), first.begin());
    side.ways.resize(edges_.size());
    for (int k = 0; k < static_cast<int>(edges_.size()); ++k) {
        const Weighed& edge = edges_[k];
        const int near = forward ? edge.from : edge.to, far = forward ? edge.to : edge.from;
        side.ways[first[near + 1]++] = {edge.share / node_shares_[near], k, far, edge.syndrome};
    }
    for (int node = 0; node < to_base_; ++node)
        if (first[node + 1] - first[node] > 1)
            std::sort(&side.ways[first[node]], side.ways.data() + first[node + 1],
                      [](const Way& a, const Way& b) { return a.chance > b.chance; });
}

double Lattice::extend(Side& side, float least_share)
{
    double left_out = 0;
    const int end = side.halves.size();
    for (int k = std::exchange(side.newest, end); k < end; ++k) {
        const Half half = side.halves[k];
        float rest = 1;
        int way = side.first_way[half.node];
        for (; way < side.first_way[half.node + 1]; ++way) {
            const Way& next = side.ways[way];
            if (half.share * next.chance < least_share) {
                left_out += half.share * std::max(rest, next.chance);
                break;
            }
            rest -= next.chance;
            side.halves.push_back({half.share * next.chance, next.node, k, next.edge,
                                   static_cast<std::uint16_t>(half.syndrome ^ next.syndrome)});
        }
    }
    work_ += side.size();
    return left_out;
}

void Lattice::write_bits(const Side& side, int half, Payload& message) const
{
    for (; half > 0; half = side.halves[half].parent) {
        const Edge& edge = edges_[side.halves[half].edge];
        for (int k = 0, at = edge.first; k < edge.count && at < 8 * bytes_; ++k, ++at)
            message[at / 8] |= (edge.bits >> k & 1) << at % 8;
    }
}

Lattice::Frames Lattice::valid_frames(float least_share, int most)
{
    Payload message(bytes_);
    front_.halves.assign(1, {1, 0, 0, 0, frame_crc(message.data(), bytes_)});
    back_.halves.assign(1, {1, to_base_ - 1, 0, 0, 0});
    front_.newest = back_.newest = 0;
    Frames frames;
    for (int level = 0; level < levels_; ++level) {
        Side& shorter = front_.size() <= back_.size() ? front_ : back_;
        frames.unlisted += extend(shorter, least_share);
        // A list that has grown too long is held near its length from then on.
        if (const float excess = 1.0f * shorter.size() / most; excess > 1)
            least_share *= 2 * excess;
    }

    std::size_t bucket_count = 64;
    while (bucket_count < 2 * front_.size())
        bucket_count *= 2;
    const auto bucket_of = [&](const Half& half) {
        return (half.syndrome + 40503u * half.node) & (bucket_count - 1);
    };
    buckets_.assign(bucket_count, -1);
    chain_.resize(front_.halves.size());
    for (int k = front_.newest; k < static_cast<int>(front_.halves.size()); ++k)
        chain_[k] = std::exchange(buckets_[bucket_of(front_.halves[k])], k);
    // One message can have several paths: by the prior's variant, and by what follows its flag.
    std::map<Payload, double> shares;
    for (int b = back_.newest; b < static_cast<int>(back_.halves.size()); ++b) {
        const Half& second = back_.halves[b];
        for (int f = buckets_[bucket_of(second)]; f >= 0; f = chain_[f]) {
            const Half& first = front_.halves[f];
            if (first.node != second.node || first.syndrome != second.syndrome)
                continue;
            const double share = 1.0 * first.share * second.share / node_shares_[first.node];
            frames.rivals += share;
            // One this faint could never win.
            if (share < 1e-9)
                continue;
            std::fill(message.begin(), message.end(), 0);
            write_bits(front_, f, message);
            write_bits(back_, b, message);
            if (const double total = shares[message] += share; total > frames.share) {
                frames.share = total;
                frames.payload = message;
            }
        }
    }
    frames.rivals = std::max(0.0, frames.rivals - frames.share);
    return frames;
}

} // namespace gr::sparseais::ais::memory
