// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/slot_clock.h"

#include <algorithm>
#include <cmath>

namespace gr::sparseais::ais::memory {
namespace {

constexpr double square(double x) { return x * x; }
/// A dongle's crystal, in slots per second.
constexpr double rate_sigma = 50e-6 * slots_per_s;
/// In one second. It follows a crystal that warms by 0.25 ppm a minute.
constexpr double rate_step_variance = square(0.03e-6 * slots_per_s);
/// In one second. It keeps the filter from growing surer than ships' own clocks allow.
constexpr double place_step_variance = square(5e-6 * slots_per_s);
/// A ship whose clock is a second out is 38 slots off; a first count may have come from two such.
constexpr int setback_after_a_gap = 75;

} // namespace

std::optional<int> Poll::cast(Sender sender, int value, std::optional<int> holder)
{
    constexpr std::size_t voters = 7;
    const auto own = std::find_if(votes_.begin(), votes_.end(),
                                  [&](const Vote& vote) { return vote.sender == sender; });
    const bool alone_and_steady = votes_.size() == 1 && own != votes_.end() && own->value == value;
    if (own != votes_.end())
        votes_.erase(own);
    votes_.push_back({sender, value});
    if (votes_.size() > voters)
        votes_.pop_front();
    const auto support = [&](std::optional<int> option) {
        return std::count_if(votes_.begin(), votes_.end(),
                             [&](const Vote& vote) { return vote.value == option; });
    };
    const bool ahead = support(value) >= 2 && support(value) > support(holder);
    return value != holder && (ahead || alone_and_steady) ? std::optional(value) : std::nullopt;
}

double SlotClock::place_at(double time_s) const { return place_ + (time_s - time_s_) * rate_; }

double SlotClock::time_at(double place) const { return time_s_ + (place - place_) / rate_; }

double SlotClock::variance_at(double time_s) const
{
    const double dt = std::abs(time_s - time_s_);
    return place_variance_ + dt * (2 * covariance_ + place_step_variance) +
           dt * dt * (rate_variance_ + dt * rate_step_variance / 3);
}

std::int64_t SlotClock::Calendar::frame_of(Tick tick) const
{
    const Tick counted = tick + *slot_number;
    return (counted - modulo(counted, frame_slots)) / frame_slots;
}

std::optional<int> SlotClock::Calendar::slot_number_of(Tick tick) const
{
    return slot_number ? std::optional(modulo(tick + *slot_number, frame_slots)) : std::nullopt;
}

std::optional<int> SlotClock::Calendar::utc_minute_of(Tick tick) const
{
    if (!slot_number || !utc_minute)
        return std::nullopt;
    return modulo(frame_of(tick) + *utc_minute, day_frames);
}

std::optional<int> SlotClock::slot_number(Tick tick) const
{
    return numbers_sure_ ? calendar_.slot_number_of(tick) : std::nullopt;
}

std::optional<int> SlotClock::utc_minute(Tick tick) const
{
    return numbers_sure_ ? calendar_.utc_minute_of(tick) : std::nullopt;
}

std::optional<double> SlotClock::utc_s(double time_s) const
{
    const double place = place_at(time_s) + 1.0 * ramp_bits / slot_bits;
    const Tick tick = std::floor(place);
    const auto minute = utc_minute(tick);
    if (!minute)
        return std::nullopt;
    return 60 * *minute + (*slot_number(tick) + (place - tick)) / slots_per_s;
}

void SlotClock::start(double time_s, double place)
{
    running_ = true;
    time_s_ = time_s;
    place_ = place;
    place_variance_ = square(200e-6 * slots_per_s);
    covariance_ = 0;
    rate_variance_ = square(rate_sigma);
}

void SlotClock::advance(double time_s)
{
    // Bursts come nearly in order, and a step back is too short to matter.
    const double dt = std::max(0.0, time_s - time_s_);
    place_variance_ = variance_at(time_s_ + dt);
    covariance_ += dt * (rate_variance_ + dt * rate_step_variance / 2);
    rate_variance_ += dt * rate_step_variance;
    place_ = place_at(time_s_ + dt);
    time_s_ += dt;
}

double SlotClock::correct(double time_s, double error, double variance)
{
    advance(time_s);
    const double total = place_variance_ + variance;
    const double place_gain = place_variance_ / total, rate_gain = covariance_ / total;
    place_ -= place_gain * error;
    rate_ = std::clamp(rate_ - rate_gain * error, slots_per_s - 10 * rate_sigma,
                       slots_per_s + 10 * rate_sigma);
    rate_variance_ -= rate_gain * covariance_;
    covariance_ *= 1 - place_gain;
    place_variance_ *= 1 - place_gain;
    return (1 - place_gain) * error;
}

void SlotClock::doubt_numbers()
{
    numbers_sure_ = false;
    slot_poll_.clear();
    minute_poll_.clear();
}

void SlotClock::hear_slot_number(Sender sender, Tick tick, int number)
{
    const auto holder = numbers_sure_ ? calendar_.slot_number : std::nullopt;
    const auto winner = slot_poll_.cast(sender, modulo(number - tick, frame_slots), holder);
    if (!winner)
        return;
    if (calendar_.slot_number && winner != calendar_.slot_number) {
        const int missed = *winner - *calendar_.slot_number;
        shift(modulo(missed + most_setback_, frame_slots) - most_setback_);
        slot_poll_.clear();
        minute_poll_.clear();
    } else {
        calendar_.slot_number = winner;
    }
    numbers_sure_ = true;
    most_setback_ = setback_after_a_gap;
}

void SlotClock::hear_utc_minute(Sender sender, Tick tick, int minute)
{
    // Near a frame's edge, a report may name the minute on the other side.
    constexpr int edge_slots = 150;
    const auto number = slot_number(tick);
    if (!number || *number < edge_slots || *number >= frame_slots - edge_slots)
        return;
    const auto winner = minute_poll_.cast(
        sender, modulo(minute - calendar_.frame_of(tick), day_frames), calendar_.utc_minute);
    if (!winner)
        return;
    // Only a short absence is worth making up: a ship's announcements last eight minutes.
    constexpr int most_missed = 60;
    const int missed = modulo(*winner - calendar_.utc_minute.value_or(*winner), day_frames);
    if (missed > 0 && missed <= most_missed) {
        shift(missed * frame_slots);
        minute_poll_.clear();
    } else {
        calendar_.utc_minute = winner;
    }
}

void SlotClock::resume(const Calendar& calendar, double place)
{
    *this = {};
    calendar_ = calendar;
    place_ = place;
    most_setback_ = frame_slots / 2;
}

} // namespace gr::sparseais::ais::memory
