// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

#include <gnuradio/tags.h>

#include <cmath>
#include <optional>
#include <deque>

namespace gr::sparseais {

/// A tag's number, of whichever type.
inline std::optional<double> number_in(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value))
        return pmt::to_uint64(value);
    if (pmt::is_real(value) || pmt::is_integer(value))
        return pmt::to_double(value);
    return std::nullopt;
}

/// Turns times counted in samples into times that allow for lost samples, and into Unix time.
class StreamClock {
public:
    /// Takes any tag of the sample `counted_s` into the stream.
    void obey(const tag_t& tag, double counted_s)
    {
        if (tag.key != time_key_ || !pmt::is_tuple(tag.value) || pmt::length(tag.value) != 2)
            return;
        const auto whole = number_in(pmt::tuple_ref(tag.value, 0)),
                   part = number_in(pmt::tuple_ref(tag.value, 1));
        if (whole && part)
            set(counted_s, *whole + *part);
    }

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
            burst.set_unix_time(burst.toa_s + span->clock_offset_s);
        burst.toa_s += span->lost_s;
    }

private:
    struct Span {
        double from_s, lost_s, clock_offset_s;
    };
    const pmt::pmt_t time_key_ = pmt::intern("rx_time");
    std::deque<Span> spans_;
};

} // namespace gr::sparseais
