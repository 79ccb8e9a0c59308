// SPDX-License-Identifier: GPL-3.0-or-later
// The stream tags that carry time, from both ends.
#pragma once

#include "ais/burst.h"
#include "io/arrival_clock.h"

#include <gnuradio/tags.h>

#include <deque>
#include <optional>
#include <vector>

namespace gr::sparseais {

/// A tag's number, of whichever type.
std::optional<double> number_in(const pmt::pmt_t& value);

/// "rx_time", "clock_sigma_s" and, if the loss is known, "lost_s", for the sample at `offset`.
std::vector<tag_t> time_tags(std::uint64_t offset, const io::TimeMark& mark);

/// Turns times counted in samples into times that allow for lost samples, and into Unix time.
///
/// A jump forward in "rx_time" is lost samples, as from a USRP, unless "lost_s" on the same sample
/// says how much is. So a source can follow a clock that is set without moving `toa_s`.
class StreamClock {
public:
    /// Takes any tag of the sample `counted_s` into the stream.
    void obey(const tag_t& tag, double counted_s);

    void stamp(ais::Burst& burst) const;

    /// All that is known to be missing so far.
    double lost_s() const { return spans_.empty() ? 0 : spans_.back().lost_s(); }

private:
    /// From one tagged sample to the next.
    struct Span {
        double from_s = 0;
        std::optional<std::int64_t> clock_ns;
        /// A bare "rx_time" tells nothing of its clock, which is most often set once from a PC's.
        double sigma_s = 1;
        double lost_earlier_s = 0, jump_s = 0;
        std::optional<double> told_lost_s;

        double lost_s() const { return lost_earlier_s + told_lost_s.value_or(jump_s); }
        std::optional<std::int64_t> clock_at(double counted_s) const;
    };

    Span& span_from(double counted_s);

    std::deque<Span> spans_;
};

} // namespace gr::sparseais
