// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/logs/log_clock.h"

#include "ais/logs/stamps.h"
#include "ais/protocol/frame.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gr::sparseais::ais {
namespace {

constexpr double minute_s = 60;
// A report that names an earlier second than this is taken for one of the next minute. Networks
// delay reports by some seconds.
constexpr double latest_report_s = 15;
// In real logs one report in twenty names a wrong second. The median of the last seconds' reports
// is taken, and so trails by half of that time.
constexpr double voting_span_s = 3;
constexpr std::size_t least_voters = 5, most_voters = 15;
constexpr double rate_memory_s = 120;
// Base stations report every 10 s, so all within range have had their say.
constexpr double vote_period_s = 30;
constexpr double base_station_memory_s = 180;
// The reckoning cannot slip further between two reports of a station that is still heard.
constexpr double agreement_s = 150;
// A source that is silent for so long gives way to another.
constexpr double source_patience_s = 300;
// Some 6 MB, and hours of a quiet coast.
constexpr std::size_t most_held = 50'000;
// A greater step, unless from one stamp or fix to the next, mends a wrong date.
constexpr double longest_silence_s = 86'400;
constexpr double zone_step_s = 900;
// Most stamps have whole seconds, and a logger's clock is not known to be better.
constexpr double stamp_sigma_s = 1;
// A step back by less than this only halts the clock.
constexpr double reckoned_sigma_s = 5;
// The share of the time that is missed in a thin log, in minutes without a report.
constexpr double reckoned_slip = 0.05;

/// The time that has this second of the minute, from `before_s` ahead of `now_s` on.
double next_with_second(double second, double now_s, double before_s)
{
    return second + minute_s * std::ceil((now_s - before_s - second) / minute_s);
}

double in_seconds(std::int64_t ns) { return static_cast<double>(ns) / ns_per_s; }

} // namespace

void Reckoning::hear(const Payload& payload)
{
    const auto second = available(payload, FieldName::second);
    if (!second || *second >= minute_s)
        return;
    if (lately_.empty() && !first_s_)
        now_s_ = *second;
    const double before_s = first_s_ ? latest_report_s : minute_s / 2;
    const Report report{mmsi(payload), next_with_second(*second, now_s_, before_s)};
    // A network hears one report many times.
    if (std::any_of(lately_.begin(), lately_.end(), [&](const Report& other) {
            return other.mmsi == report.mmsi && other.time_s == report.time_s;
        }))
        return;
    lately_.push_front(report);
    lately_.resize(std::min(lately_.size(), most_voters));
    ++reports_;
    if (!first_s_ && lately_.size() == least_voters)
        first_s_ = now_s_ = median_s();
    if (!first_s_ || report.time_s <= now_s_)
        return;
    if (const double step_s = median_s() - now_s_; step_s > 0) {
        const double kept = std::exp(-step_s / rate_memory_s);
        reports_ *= kept;
        seconds_ = seconds_ * kept + step_s;
        now_s_ += step_s;
    }
}

double Reckoning::median_s() const
{
    const std::size_t wanted = voting_span_s * reports_ / seconds_;
    const std::size_t voters = std::clamp(wanted | 1, least_voters, most_voters);
    std::array<double, most_voters> times_s;
    for (std::size_t k = 0; k < voters; ++k)
        times_s[k] = k < lately_.size() ? lately_[k].time_s : now_s_;
    std::nth_element(times_s.begin(), times_s.begin() + voters / 2, times_s.begin() + voters);
    return times_s[voters / 2];
}

void Reckoning::set_second(double second_of_minute)
{
    const double elapsed = elapsed_s();
    now_s_ = second_of_minute;
    first_s_ = now_s_ - elapsed;
    lately_.clear();
}

bool BaseStations::believe(std::uint32_t mmsi, double unix_s, double now_s)
{
    latest_[mmsi] = {unix_s - now_s, now_s};
    last_vote_s_ = last_vote_s_.value_or(now_s);
    if (std::abs(now_s - *last_vote_s_) >= vote_period_s) {
        last_vote_s_ = now_s;
        std::vector<std::pair<double, std::uint32_t>> offsets;
        for (auto entry = latest_.begin(); entry != latest_.end();)
            if (std::abs(now_s - entry->second.heard_s) > base_station_memory_s) {
                entry = latest_.erase(entry);
            } else {
                offsets.emplace_back(entry->second.offset_s, entry->first);
                ++entry;
            }
        // Of two, the later: a GPS whose count of weeks has rolled over is 19 years behind.
        std::sort(offsets.begin(), offsets.end());
        chosen_ = offsets[offsets.size() / 2].second;
    }
    const auto chosen = chosen_ ? latest_.find(*chosen_) : latest_.end();
    return chosen != latest_.end() &&
           std::abs(chosen->second.offset_s - (unix_s - now_s)) <= agreement_s;
}

void LogClock::add(LogMessage&& message, std::vector<LogMessage>& out)
{
    // A few stamps in a bare log may have been pasted in, so they do not end the hold.
    const bool settled = message.unix_ns ? !started_ : source_ != TimeSource::stamps;
    if (message.unix_ns)
        use_stamp(message);
    else
        reckon(message);
    last_toa_s_ = message.toa_s;
    started_ = true;
    (holding_ ? held_ : out).push_back(std::move(message));
    const bool dated = epoch_ns_ && (settled || follows(TimeSource::base_stations));
    if (holding_ && (dated || held_.size() >= most_held))
        release(out);
}

void LogClock::use_stamp(LogMessage& message)
{
    reckoning_.hear(message.payload);
    // Base stations are followed only where most lines have no stamp.
    if (!follows(TimeSource::base_stations))
        set(message.unix_ns, TimeSource::stamps);
    const double toa_s = in_seconds(message.unix_ns - epoch_ns_);
    message.toa_s = std::abs(toa_s - now_s()) < longest_silence_s ? toa_s : now_s();
    message.clock_sigma_s = stamp_sigma_s;
    compare_with_base_station(message);
}

void LogClock::compare_with_base_station(const LogMessage& message)
{
    const std::int64_t reported_ns = time_in_base_report(message.payload);
    const double ahead_s = in_seconds(message.unix_ns - reported_ns);
    if (reported_ns && std::abs(ahead_s) < longest_silence_s)
        ++zone_votes_[std::lround(ahead_s / zone_step_s)];
}

double LogClock::stamps_ahead_h() const
{
    const auto most = std::max_element(zone_votes_.begin(), zone_votes_.end(),
                                       [](auto& a, auto& b) { return a.second < b.second; });
    return most == zone_votes_.end() ? 0 : most->first * zone_step_s / 3600;
}

void LogClock::reckon(LogMessage& message)
{
    reckoning_.hear(message.payload);
    const std::int64_t reported_ns = time_in_base_report(message.payload);
    if (reported_ns && !follows(TimeSource::gps) &&
        base_stations_.believe(mmsi(message.payload), in_seconds(reported_ns), now_s()))
        set(reported_ns, TimeSource::base_stations);
    const double now = now_s();
    message.toa_s = now < last_toa_s_ - reckoned_sigma_s ? now : std::max(now, last_toa_s_);
    if (!holding_)
        date(message);
}

void LogClock::set_by_gps(std::int64_t unix_ns)
{
    if (!follows(TimeSource::stamps))
        set(unix_ns, TimeSource::gps);
}

void LogClock::release(std::vector<LogMessage>& out)
{
    for (LogMessage& message : held_) {
        if (!message.unix_ns)
            date(message);
        out.push_back(std::move(message));
    }
    held_ = {};
    holding_ = false;
}

void LogClock::set(std::int64_t unix_ns, TimeSource source)
{
    const double now = started_ ? now_s() : 0;
    const double step_s = in_seconds(unix_ns - epoch_ns_) - now;
    const bool certain = source == source_ && source != TimeSource::base_stations;
    if (!epoch_ns_ || !started_ || (!certain && std::abs(step_s) > longest_silence_s))
        epoch_ns_ = unix_ns - std::llround(now * ns_per_s);
    // A logger's clock may be any number of seconds from the ships' UTC.
    if (source != TimeSource::stamps)
        reckoning_.set_second(in_seconds(unix_ns % (60 * ns_per_s)));
    set_at_s_ = in_seconds(unix_ns - epoch_ns_);
    reckoned_then_s_ = reckoning_.elapsed_s();
    source_ = source;
}

bool LogClock::follows(TimeSource source) const
{
    return source == source_ && now_s() - set_at_s_ < source_patience_s;
}

double LogClock::now_s() const { return set_at_s_ + reckoning_.elapsed_s() - reckoned_then_s_; }

void LogClock::date(LogMessage& message) const
{
    if (!epoch_ns_)
        return;
    // Whole microseconds, which a double holds over years.
    message.unix_ns = epoch_ns_ + 1000 * std::llround(message.toa_s * 1e6);
    const bool fresh = source_ == TimeSource::gps && message.toa_s == set_at_s_;
    message.clock_sigma_s =
        fresh ? stamp_sigma_s
              : reckoned_sigma_s + reckoned_slip * std::abs(message.toa_s - set_at_s_);
}

} // namespace gr::sparseais::ais
