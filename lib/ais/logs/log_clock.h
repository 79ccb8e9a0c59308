// SPDX-License-Identifier: GPL-3.0-or-later
// A time for every message of a log, from the best source that it has.
#pragma once

#include "ais/logs/log_message.h"

#include <deque>
#include <map>
#include <optional>

namespace gr::sparseais::ais {

enum class TimeSource { none, base_stations, gps, stamps };

/// Follows the passing of time by the second of the minute that position reports name.
class Reckoning {
public:
    void hear(const Payload& payload);
    /// For a known time.
    void set_second(double second_of_minute);
    /// From the first report on. It misses whole minutes in which nothing was heard.
    double elapsed_s() const { return first_s_ ? now_s_ - *first_s_ : 0; }

private:
    struct Report {
        std::uint32_t mmsi;
        double time_s;
    };
    /// The median of the last few passes over ships that are late or wrong.
    double median_s() const;

    /// Newest first.
    std::deque<Report> lately_;
    /// Over the last minutes, older ones counting less.
    double reports_ = 0, seconds_ = 1;
    /// On a scale whose multiples of 60 are whole minutes of UTC.
    double now_s_ = 0;
    std::optional<double> first_s_;
};

/// Chooses the base station to believe. Real ones give wrong years, months and hours.
class BaseStations {
public:
    /// Whether to set the clock by this report, which comes at `now_s` on the log's own scale.
    bool believe(std::uint32_t mmsi, double unix_s, double now_s);

private:
    struct Report {
        double offset_s, heard_s;
    };
    std::map<std::uint32_t, Report> latest_;
    std::optional<std::uint32_t> chosen_;
    std::optional<double> last_vote_s_;
};

/// A message's own stamp counts most. One without gets the time of the last stamp, GPS sentence or
/// base station's report, and what has been reckoned since.
class LogClock {
public:
    /// Sets the message's times, and moves it to `out`. While a log is undated its first messages
    /// are held, so that a date that comes soon covers them too.
    void add(LogMessage&& message, std::vector<LogMessage>& out);
    void set_by_gps(std::int64_t unix_ns);
    /// Gives out what is held, and holds no more.
    void release(std::vector<LogMessage>& out);

    /// What set the clock last.
    TimeSource source() const { return source_; }
    /// How far the stamps are ahead of most base stations, in whole quarters of an hour. A logger
    /// that writes local time gives its zone.
    double stamps_ahead_h() const;

private:
    void set(std::int64_t unix_ns, TimeSource source);
    /// Whether this source set the clock last, and not long ago.
    bool follows(TimeSource source) const;
    void use_stamp(LogMessage& message);
    void compare_with_base_station(const LogMessage& message);
    void reckon(LogMessage& message);
    double now_s() const;
    void date(LogMessage& message) const;

    Reckoning reckoning_;
    BaseStations base_stations_;
    TimeSource source_ = TimeSource::none;
    /// The Unix time at which `toa_s` is 0.
    std::int64_t epoch_ns_ = 0;
    /// The clock's reading when it was last set, and the reckoning's.
    double set_at_s_ = 0, reckoned_then_s_ = 0;
    double last_toa_s_ = 0;
    /// Base stations' reports, by the quarters of an hour that their stamps are ahead.
    std::map<int, std::uint64_t> zone_votes_;
    bool started_ = false, holding_ = true;
    std::vector<LogMessage> held_;
};

} // namespace gr::sparseais::ais
