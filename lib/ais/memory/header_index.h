// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/memory/posterior.h"

namespace gr::sparseais::ais::memory {

/// The first bytes of all messages that known ships send, as a PathBeam's source. Sorted in the
/// order of the air they form a trie, so naming the ship behind a burst costs the same for any
/// fleet.
class HeaderIndex {
public:
    static constexpr int bits = 8 * header_bytes;

    void insert(const Payload& message);
    template <class Predicate>
    void erase_ships_if(Predicate gone)
    {
        const auto of_gone = [&](std::uint64_t key) { return gone(sender_in(key)); };
        keys_.erase(std::remove_if(keys_.begin(), keys_.end(), of_gone), keys_.end());
    }
    std::size_t size() const { return keys_.size(); }

    /// The keys that start with a path's bits. Those from `split` go on with a 1.
    struct Cursor {
        std::int32_t first = 0, split = 0, end = 0, depth = 0;
    };
    Cursor root() const { return with_split({0, 0, static_cast<std::int32_t>(keys_.size()), 0}); }
    bool is_stuffed(const Cursor&) const { return true; }
    float chance_of_one(const Cursor& at) const
    {
        return at.depth < bits ? float(at.end - at.split) / (at.end - at.first) : 0.5f;
    }
    void advance(Cursor& at, bool bit) const
    {
        if (at.depth++ >= bits)
            return;
        (bit ? at.first : at.end) = at.split;
        at = with_split(at);
    }
    Sender sender_at(const Cursor& at) const { return sender_in(keys_[at.first]); }

private:
    static Sender sender_in(std::uint64_t key);
    Cursor with_split(Cursor at) const
    {
        const std::uint64_t mask = (1ull << bits >> 1) >> at.depth;
        at.split = std::partition_point(keys_.begin() + at.first, keys_.begin() + at.end,
                                        [mask](std::uint64_t key) { return !(key & mask); }) -
                   keys_.begin();
        return at;
    }

    /// The first bit on the air is the highest.
    std::vector<std::uint64_t> keys_;
};

/// From the first training bit, which is high, to the header's end.
inline Symbols header_symbols(const Payload& header, int first_training_bit)
{
    Symbols symbols = frame_symbols(header, 1, first_training_bit);
    symbols.resize(preamble_bits + HeaderIndex::bits);
    return symbols;
}

/// Names the known ship whose header fits a burst best.
template <class Signal>
class HeaderSearch {
public:
    static constexpr int symbols = preamble_bits + HeaderIndex::bits + 4;

    struct Result {
        Sender sender;
        /// How much likelier the header's samples are as a known ship's than as noise, in nats.
        double log_odds;
    };

    /// The index must not be empty.
    Result run(Signal& signal, const Symbols& preamble, const HeaderIndex& index)
    {
        auto path = beam_.start(signal, preamble);
        path.cursor = index.root();
        beam_.add(path);
        const double before = beam_.log_weight();
        double highest = before;
        while (beam_.next_step() < symbols - 1) {
            beam_.grow(signal, index, {2e-3f, 24});
            highest = std::max(highest, beam_.log_weight());
            if (!(beam_.log_weight() > highest - hopeless_fall))
                return {0, -INFINITY};
        }
        return {index.sender_at(beam_.best().cursor), beam_.log_weight() - before};
    }

    std::int64_t work() const { return beam_.work(); }

private:
    /// In nats. No known header fits any more.
    static constexpr double hopeless_fall = 9;

    PathBeam<Signal, const HeaderIndex> beam_;
};

} // namespace gr::sparseais::ais::memory
