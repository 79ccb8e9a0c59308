// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/memory/sender.h"

#include <deque>
#include <optional>

namespace gr::sparseais::ais::memory {

/// Slots since an arbitrary start. Unlike the stream's time, it counts through lost samples.
using Tick = std::int64_t;

constexpr int frame_slots = 2250, day_frames = 24 * 60;
constexpr double slots_per_s = bit_rate / slot_bits;

constexpr int modulo(std::int64_t value, int period) { return (value % period + period) % period; }

/// The value that most of the last few ships to speak agree on.
class Poll {
public:
    /// Returns a value that has just overtaken `holder`.
    std::optional<int> cast(Sender sender, int value, std::optional<int> holder);
    void clear() { votes_.clear(); }

private:
    struct Vote {
        Sender sender;
        int value;
    };
    std::deque<Vote> votes_;
};

/// Where the slots lie in the stream, what their numbers are, and UTC, all from the air.
///
/// A Kalman filter follows the grid's phase and the sample clock's rate. Times are the stream's, in
/// seconds. A `place` is a tick and a fraction, which is whole where a punctual ship's training
/// starts.
class SlotClock {
public:
    /// False until a burst has shown where the grid lies.
    bool running() const { return running_; }
    double place_at(double time_s) const;
    double time_at(double place) const;
    /// In square slots.
    double variance_at(double time_s) const;
    /// 0 to 2249.
    std::optional<int> slot_number(Tick tick) const;
    /// Since midnight, at the start of this tick's frame.
    std::optional<int> utc_minute(Tick tick) const;
    /// Since midnight. It is behind by the way from the ships, and by any delay in the radio.
    std::optional<double> utc_s(double time_s) const;

    /// Starts the grid at this burst.
    void start(double time_s, double place);
    /// A burst came `error` slots after it was expected, which its ship alone would explain with
    /// this variance. Returns the part of the error that is left to the ship.
    double correct(double time_s, double error, double variance);
    /// Adds to every place, since the grid was found to lie elsewhere.
    void shift(double slots) { place_ += slots; }
    /// Samples may have been lost, so slot numbers wait for the ships' word.
    void doubt_numbers();

    /// A ship says that this tick has this number, or lies in this minute. Where the ships agree
    /// that time has been missed, the ticks move on.
    void hear_slot_number(Sender sender, Tick tick, int number);
    void hear_utc_minute(Sender sender, Tick tick, int minute);

    /// All that outlasts a stream.
    struct Calendar {
        /// Of tick 0, and of its frame.
        std::optional<int> slot_number, utc_minute;

        std::optional<int> slot_number_of(Tick tick) const;
        std::optional<int> utc_minute_of(Tick tick) const;
        /// Needs `slot_number`.
        std::int64_t frame_of(Tick tick) const;
    };
    const Calendar& calendar() const { return calendar_; }
    /// For a stream that is thought to start at `place`.
    void resume(const Calendar& calendar, double place);

private:
    void advance(double time_s);

    bool running_ = false, numbers_sure_ = false;
    /// How far a renumbering may set the ticks back, in slots.
    int most_setback_ = 0;
    double time_s_ = 0, place_ = 0, rate_ = slots_per_s;
    double place_variance_ = 0, covariance_ = 0, rate_variance_ = 0;
    Calendar calendar_;
    Poll slot_poll_, minute_poll_;
};

} // namespace gr::sparseais::ais::memory
