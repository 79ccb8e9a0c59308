// SPDX-License-Identifier: GPL-3.0-or-later
// What loggers put around a sentence: when it was heard, and by whom.
#pragma once

#include "ais/protocol/fields.h"

#include <cstdint>
#include <string_view>

namespace gr::sparseais::ais {

constexpr std::int64_t ns_per_s = 1'000'000'000;

struct Stamp {
    /// 0 if the line has no time that can be read.
    std::int64_t unix_ns = 0;
    std::string_view station;
    /// The number that a tag block gives to all fragments of one message.
    std::string_view group;
    /// A date such as 01/02/2024, whose day and month could be either way round, or a time in
    /// a zone such as CST.
    std::string_view ambiguous_date;
};

/// From the text before and after a line's sentences: tag blocks, Unix or ISO times, the US Coast
/// Guard's trailing fields, or the rest of a line of JSON. A time without a zone is UTC.
Stamp read_stamp(std::string_view before, std::string_view after);

/// The time in an RMC, ZDA or Gatehouse PGHP sentence of this line, or 0.
std::int64_t time_in_gps_sentence(std::string_view line);

/// The time that a base station's report gives, or 0.
std::int64_t time_in_base_report(const MessageBytes& message);

} // namespace gr::sparseais::ais
