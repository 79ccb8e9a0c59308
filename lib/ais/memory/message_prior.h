// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/memory/guess.h"
#include "ais/protocol/air.h"

#include <array>
#include <optional>

namespace gr::sparseais::ais::memory {

/// A distribution over all messages of one length. It is a mixture of variants, in each of which
/// the fields are independent. It gives the odds of each bit in the order of the air, where a
/// byte's low bit goes first although a field's high bits do.
class MessagePrior {
public:
    /// Starts afresh, and keeps its storage.
    void reset(int bytes);
    /// Starts a field of at most 30 bits, to which the boxes that follow belong. Returns its
    /// number.
    int add_field(int offset, int width);
    void add_box(const Box& box);
    /// `fields` are in order, and cover the message.
    void add_variant(float weight, const std::vector<int>& fields);

    int bytes() const { return bytes_; }
    int variants() const { return variants_.size(); }
    float weight(int variant) const { return variants_[variant].weight; }
    double log_probability(const Payload& message) const;

    /// A place in one message, part of the way through.
    struct Cursor {
        /// The whole bytes so far, of which the newest is lowest.
        std::uint32_t recent = 0;
        std::int32_t tree = 0;
        std::uint16_t piece = 0;
        std::uint8_t byte = 0, in_byte = 0, low_bits = 0, in_piece = 0;
    };
    Cursor start(int variant);
    float chance_of_one(const Cursor& at) const
    {
        return trees_[at.tree + (1 << at.in_piece) + at.low_bits];
    }
    void advance(Cursor& at, bool bit)
    {
        at.byte |= bit << at.in_byte++;
        at.low_bits |= bit << at.in_piece++;
        if (at.in_piece == pieces_[at.piece].width)
            finish_piece(at);
    }
    /// Two cursors at one bit have the same future if this is the same.
    std::uint64_t context(const Cursor& at);

private:
    struct FieldPrior {
        int offset, width, first_box, end_box;
    };
    /// The part of a field that lies in one byte.
    struct Piece {
        int field, bits_above, width, bits_below;
        /// The last piece of its byte, whose field may have come in from the byte before.
        int carried;
        bool last;
    };
    struct Variant {
        float weight;
        int first_piece, end_piece;
    };
    struct CachedTree {
        std::uint64_t key = ~0ull;
        int tree = 0;
    };

    void finish_piece(Cursor& at);
    void open_piece(Cursor& at);
    int tree_for(const Piece& piece, std::uint32_t above);
    int grow_tree(const Piece& piece, std::uint32_t above);

    int bytes_ = 0;
    std::vector<Box> boxes_;
    std::vector<FieldPrior> fields_;
    /// By variant, in the order of the air.
    std::vector<Piece> pieces_;
    std::vector<Variant> variants_;
    /// For a piece and the field's bits above it: at 2^k + the piece's k low bits, the chance that
    /// the next is 1. The first tree has even odds, and serves wherever the prior is flat.
    std::vector<float> trees_;
    std::array<CachedTree, 256> cache_;
};

} // namespace gr::sparseais::ais::memory
