// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

#include <cmath>
#include <deque>

namespace gr::sparseais {

/// Turns times counted in samples into times that allow for lost samples, and into Unix time.
class StreamClock {
public:
    /// The sample `counted_s` into the stream was taken at `clock_s`.
    void set(double counted_s, double clock_s)
    {
        if (!std::isfinite(clock_s))
            return;
        Span next{counted_s, 0, clock_s - counted_s};
        if (!spans_.empty()) {
            const Span& last = spans_.back();
            const double jump_s = next.clock_offset_s - last.clock_offset_s;
            // Anything smaller is rounding. A clock that steps back has lost nothing.
            next.lost_s = last.lost_s + (jump_s > 2e-6 ? jump_s : 0);
        }
        spans_.push_back(next);
        // No burst is held for this long.
        while (spans_.size() > 1 && spans_[1].from_s < counted_s - 10)
            spans_.pop_front();
    }

    void stamp(ais::Burst& burst) const
    {
        if (spans_.empty())
            return;
        auto span = spans_.end() - 1;
        while (span != spans_.begin() && span->from_s > burst.toa_s)
            --span;
        // Some radios count from power-on.
        constexpr double earliest_unix_time = 1e8;
        if (span->clock_offset_s > earliest_unix_time)
            burst.unix_time = burst.toa_s + span->clock_offset_s;
        burst.toa_s += span->lost_s;
    }

private:
    struct Span {
        double from_s, lost_s, clock_offset_s;
    };
    std::deque<Span> spans_;
};

} // namespace gr::sparseais
