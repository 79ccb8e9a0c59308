// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"

namespace gr::sparseais::ais::memory {

/// The ways in which a frame's bits may have run, as a graph in levels. Doubts about different
/// fields multiply, so a few hundred edges hold millions of frames. Those whose CRC is right are
/// found by listing the likely first halves and second halves, and pairing them by their syndromes.
class Lattice {
public:
    /// Bits are in the order of the air, without stuffing.
    struct Edge {
        /// Nodes of the level before and of this one.
        int from, to;
        /// In any unit that the edges into one node share.
        float weight;
        /// `count` bits from bit `first` of the frame, the earliest lowest.
        std::uint32_t bits;
        int first, count;
    };

    /// Starts at node 0, for a message of this length and its CRC. Later bits are ignored.
    void reset(int bytes);
    void add(const Edge& edge) { edges_.push_back({edge}); }
    /// Ends a level that has this many nodes. The last level has one.
    void close_level(int nodes);

    /// As shares of the whole lattice's probability.
    struct Frames {
        /// The likeliest message with a right CRC, if any.
        Payload payload;
        double share = 0;
        /// Other messages with a right CRC, and frames that were not looked at.
        double rivals = 0, unlisted = 0;
    };
    /// Call once, after the last level.
    void weigh();
    /// Lists the halves that have at least this share, up to some `most` of each.
    Frames valid_frames(float least_share, int most);

    /// Halves listed, over its whole life.
    std::int64_t work() const { return work_; }

private:
    struct Weighed : Edge {
        float share = 0;
        std::uint16_t syndrome = 0;
    };
    /// An edge as seen from one of its nodes.
    struct Way {
        float chance;
        int edge, node;
        std::uint16_t syndrome;
    };
    /// From one end of the lattice as far as `node`.
    struct Half {
        float share;
        int node, parent, edge;
        std::uint16_t syndrome;
    };
    struct Side {
        /// By node, the likeliest first.
        std::vector<Way> ways;
        std::vector<int> first_way;
        /// The newest level's are those from `newest`.
        std::vector<Half> halves;
        std::size_t newest = 0;

        std::size_t size() const { return halves.size() - newest; }
    };

    void sort_ways(Side& side, bool forward) const;
    /// Returns the share that was left out.
    double extend(Side& side, float least_share);
    void write_bits(const Side& side, int half, Payload& message) const;

    int bytes_ = 0, levels_ = 0;
    /// Nodes are numbered through all levels. These are the first of the last two.
    int from_base_ = 0, to_base_ = 1;
    std::size_t level_start_ = 0;
    std::vector<Weighed> edges_;
    std::vector<float> node_shares_, totals_;
    Side front_, back_;
    std::vector<int> buckets_, chain_;
    std::int64_t work_ = 0;
};

} // namespace gr::sparseais::ais::memory
