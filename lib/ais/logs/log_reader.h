// SPDX-License-Identifier: GPL-3.0-or-later
// Reads NMEA as people keep and send it.
#pragma once

#include "ais/logs/fragments.h"
#include "ais/logs/log_clock.h"

namespace gr::sparseais::ais {

struct LogCounts {
    std::uint64_t messages = 0;
    /// Damaged sentences, and messages that lack a fragment.
    std::uint64_t bad_lines = 0;
    /// Lines without an AIS sentence, such as a GPS receiver's.
    std::uint64_t other_lines = 0;
    /// The first bad line's number, and what is wrong with it.
    std::string first_fault;
    /// The first date that could be read in several ways.
    std::string ambiguous_date;
    /// The greatest `toa_s`.
    double span_s = 0;
};

/// Takes text in pieces of any size, and gives the messages in the order in which they end.
class LogReader {
public:
    /// Every fault is also described in `faults`, if that is given.
    explicit LogReader(std::vector<std::string>* faults = nullptr);
    LogReader(const LogReader&) = delete;

    /// For a live feed, `arrival_ns` is the present Unix time. It dates what has no stamp.
    void read(std::string_view text, std::int64_t arrival_ns = 0);
    /// No text is coming for now, so nothing should wait for more.
    void pause();
    /// The text has ended, or its connection has. More may follow.
    void finish();

    /// The messages that are ready.
    std::vector<LogMessage> take();
    const LogCounts& counts() const { return counts_; }
    TimeSource time_source() const { return clock_.source(); }
    double stamps_ahead_h() const { return clock_.stamps_ahead_h(); }

private:
    void end_line(std::string_view rest);
    void read_line(std::string_view line);
    void report(std::uint64_t line, const std::string& fault);

    std::vector<std::string>* faults_;
    FragmentJoiner joiner_;
    LogClock clock_;
    std::vector<LogMessage> ready_;
    LogCounts counts_;
    std::string unended_;
    std::uint64_t line_ = 1;
    bool after_return_ = false;
    std::int64_t arrival_ns_ = 0;
};

} // namespace gr::sparseais::ais
