// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/plausibility.h"

#include "ais/protocol/frame.h"

#include <cstdlib>

namespace gr::sparseais::ais {
namespace {

/// An angle in 1/10000 minute is within its range, or one degree past it for "not available".
bool angle_allowed(const Payload& payload, int first, int width, int limit_deg)
{
    constexpr int per_degree = 600'000;
    const int value =
        static_cast<std::int32_t>(field(payload, first, width) << (32 - width)) >> (32 - width);
    return std::abs(value) <= limit_deg * per_degree || value == (limit_deg + 1) * per_degree;
}

bool position_allowed(const Payload& payload, int first)
{
    return angle_allowed(payload, first, 28, 180) && angle_allowed(payload, first + 28, 27, 90);
}

/// Position, course and heading, which follow each other in a ship's report.
bool motion_allowed(const Payload& payload, int first)
{
    const auto course = field(payload, first + 55, 12), heading = field(payload, first + 67, 9);
    return position_allowed(payload, first) && course <= 3600 && (heading < 360 || heading == 511);
}

/// Text is padded with '@' or spaces, and nothing follows the padding.
bool text_allowed(const Payload& payload, int first, int characters)
{
    bool ended = false;
    for (int k = 0; k < characters; ++k) {
        const auto code = field(payload, first + 6 * k, 6);
        if (ended && code != 0 && code != ' ')
            return false;
        ended |= code == 0;
    }
    return true;
}

} // namespace

bool plausible(const Payload& payload)
{
    const int type = message_type(payload);
    if (!length_suits_type(type, payload.size()) || mmsi(payload) > 999'999'999)
        return false;
    switch (type) {
    case 1:
    case 2:
    case 3:
        return motion_allowed(payload, 61);
    case 5:
        return text_allowed(payload, 70, 7) && text_allowed(payload, 112, 20) &&
               text_allowed(payload, 302, 20);
    case 18:
        return motion_allowed(payload, 57);
    case 19:
        return motion_allowed(payload, 57) && text_allowed(payload, 143, 20);
    case 24:
        return field(payload, 38, 2) != 0 || text_allowed(payload, 40, 20);
    case 4:
    case 11:
        return position_allowed(payload, 79);
    case 9:
        return position_allowed(payload, 61);
    case 21:
        return position_allowed(payload, 164) && text_allowed(payload, 43, 20);
    default:
        return true;
    }
}

} // namespace gr::sparseais::ais
