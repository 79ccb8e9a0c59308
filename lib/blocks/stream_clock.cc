// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/stream_clock.h"

#include <cmath>

namespace gr::sparseais {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
// The year 2255, near the end of 64 bits of nanoseconds.
constexpr double latest_s = 9e9;
// 1973. Some radios count from power-on.
constexpr std::int64_t earliest_unix_ns = 100'000'000 * second_ns;
// A smaller jump is a date's rounding.
constexpr double least_jump_s = 2e-6;
// No burst is held for this long.
constexpr double memory_s = 10;

struct Keys {
    pmt::pmt_t time = pmt::intern("rx_time"), sigma = pmt::intern("clock_sigma_s"),
               lost = pmt::intern("lost_s");
};

const Keys& keys()
{
    static const Keys keys;
    return keys;
}

std::optional<double> seconds_in(const pmt::pmt_t& value)
{
    const auto number = number_in(value);
    return number && *number >= 0 && *number < latest_s ? number : std::nullopt;
}

std::optional<std::int64_t> nanoseconds_in(const pmt::pmt_t& time)
{
    if (!pmt::is_tuple(time) || pmt::length(time) != 2)
        return std::nullopt;
    const auto whole = seconds_in(pmt::tuple_ref(time, 0)),
               part = number_in(pmt::tuple_ref(time, 1));
    if (!whole || !part || !(*whole + *part >= 0 && *whole + *part < latest_s))
        return std::nullopt;
    const std::int64_t seconds = *whole + *part;
    return seconds * second_ns + std::llround((*whole - seconds + *part) * 1e9);
}

} // namespace

std::optional<double> number_in(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value))
        return pmt::to_uint64(value);
    if (pmt::is_real(value) || pmt::is_integer(value))
        return pmt::to_double(value);
    return std::nullopt;
}

std::vector<tag_t> time_tags(std::uint64_t offset, const io::TimeMark& mark)
{
    std::vector<tag_t> tags;
    const auto add = [&](const pmt::pmt_t& key, const pmt::pmt_t& value) {
        tag_t& tag = tags.emplace_back();
        tag.offset = offset, tag.key = key, tag.value = value;
    };
    // First, so that a reader that takes tags one by one never mistakes a step for a loss.
    if (mark.lost_s)
        add(keys().lost, pmt::from_double(*mark.lost_s));
    add(keys().time, pmt::make_tuple(pmt::from_uint64(mark.unix_ns / second_ns),
                                     pmt::from_double(mark.unix_ns % second_ns / 1e9)));
    add(keys().sigma, pmt::from_double(mark.sigma_s));
    return tags;
}

std::optional<std::int64_t> StreamClock::Span::clock_at(double counted_s) const
{
    if (!clock_ns)
        return std::nullopt;
    return *clock_ns + std::llround((counted_s - from_s) * 1e9);
}

StreamClock::Span& StreamClock::span_from(double counted_s)
{
    if (!spans_.empty() && spans_.back().from_s == counted_s)
        return spans_.back();
    Span next;
    next.from_s = counted_s;
    if (!spans_.empty()) {
        next.clock_ns = spans_.back().clock_at(counted_s);
        next.sigma_s = spans_.back().sigma_s;
        next.lost_earlier_s = spans_.back().lost_s();
    }
    while (spans_.size() > 1 && spans_[1].from_s < counted_s - memory_s)
        spans_.pop_front();
    return spans_.emplace_back(next);
}

void StreamClock::obey(const tag_t& tag, double counted_s)
{
    if (tag.key == keys().time) {
        const auto clock_ns = nanoseconds_in(tag.value);
        if (!clock_ns)
            return;
        Span& span = span_from(counted_s);
        const double jump_s = (*clock_ns - span.clock_ns.value_or(*clock_ns)) / 1e9;
        // A clock that steps back has lost nothing, nor has one that is first set to the date.
        const bool first_date = *clock_ns > earliest_unix_ns && span.clock_ns < earliest_unix_ns;
        if (jump_s > least_jump_s && !first_date)
            span.jump_s += jump_s;
        span.clock_ns = clock_ns;
    } else if (const auto seconds = seconds_in(tag.value)) {
        if (tag.key == keys().sigma)
            span_from(counted_s).sigma_s = *seconds;
        else if (tag.key == keys().lost)
            span_from(counted_s).told_lost_s = seconds;
    }
}

void StreamClock::stamp(ais::Burst& burst) const
{
    if (spans_.empty())
        return;
    auto span = spans_.end() - 1;
    while (span != spans_.begin() && span->from_s > burst.toa_s)
        --span;
    if (const auto clock_ns = span->clock_at(burst.toa_s); clock_ns > earliest_unix_ns) {
        burst.unix_ns = *clock_ns;
        burst.clock_sigma_s = span->sigma_s;
    }
    burst.toa_s += span->from_s > burst.toa_s ? span->lost_earlier_s : span->lost_s();
}

} // namespace gr::sparseais
