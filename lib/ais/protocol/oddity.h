// SPDX-License-Identifier: GPL-3.0-or-later
// How much a message looks like real traffic. Real ships break the standard, and a wrong reading
// of a burst breaks it more often, so each oddity has its odds.
#pragma once

#include "ais/protocol/fields.h"

namespace gr::sparseais::ais {

/// The natural log of the probability of this message's class in real traffic, over its
/// probability among uniformly random bits of that length. The class is the type, the length, and
/// which fields are legal. A legal position report has about +7.
float message_log_odds(const MessageBytes& payload);

/// In nats: how much lower its log odds are than those of a legal message of its type. It is 0 for
/// a message that keeps the standard.
float oddity_cost(const MessageBytes& payload);

/// In nats: how much surer of its samples a decoder should be before it accepts this message. The
/// whole cost would give the fewest errors, but make an odd ship 2 dB weaker. Three in four wrong
/// readings are legal anyway, so this share of it adds only a tenth to the false messages:
/// benchmarks/oddities.py works that out.
inline float oddity_handicap(const MessageBytes& payload) { return 0.15f * oddity_cost(payload); }

enum class Oddity {
    unknown_type,
    /// A short message, padded to the end of its slot.
    filled_slot,
    other_length,
    identity,
    position,
    course,
    heading,
    date,
    spare_bits,
    other_value,
    text_after_padding,
};

/// One place where a message keeps the standard or breaks it.
struct Finding {
    Oddity oddity;
    bool odd;
    /// Over how many values the legal and the odd probability are each spread, in any one unit.
    double legal_size, odd_size;
};

/// benchmarks/oddities.py counts these in real logs.
std::vector<Finding> findings(const MessageBytes& payload);

/// The share of such findings that is odd in real traffic.
double rate_of(Oddity oddity);

} // namespace gr::sparseais::ais
