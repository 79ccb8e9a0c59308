// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

namespace gr::sparseais::io {

/// The host's clocks at one instant.
struct HostTime {
    /// On a clock that is never set.
    double steady_s;
    /// Unix time less that. It steps when the host's clock is set.
    std::int64_t unix_offset_ns;
    /// How far the kernel believes that its Unix time may be from UTC.
    double sigma_s;

    static HostTime now();
};

/// The date of a sample. Those after it follow on, at the sample rate.
struct TimeMark {
    std::int64_t unix_ns;
    double sigma_s;
    /// How much is missing before the sample. Without it, any jump in the date is missing.
    std::optional<double> lost_s;
};

/// Dates live samples by their arrival.
///
/// It counts samples and reported gaps, and holds that count to the host's clock: a crystal that
/// is 50 ppm off would stray by 4 s a day, and some radios drop samples silently. Samples are often
/// late and never early, so their least delay over a window is the count's error.
class ArrivalClock {
public:
    /// `latency_s` is how long the fastest samples may take to come, which arrivals cannot show.
    /// Unless the radio has `silent_losses`, a stream that falls behind has lost nothing.
    ArrivalClock(double rate, double latency_s, bool silent_losses);

    /// Samples are missing before the next ones. Without `seconds`, their arrival says how many.
    void skip(std::optional<double> seconds);

    /// Takes `count` samples, behind which `waiting` more have come already. Gives nothing if they
    /// follow on from the last.
    std::optional<TimeMark> stamp(std::size_t count, std::size_t waiting, const HostTime& now);

    /// The part of the last mark's loss that nobody had reported.
    double silent_loss_s() const { return silent_loss_s_; }

    /// Whether the samples come well ahead of real time. Their sender can then be kept waiting.
    bool is_replay() const { return is_replay_; }

private:
    /// What the delays have shown since the count last started from an arrival.
    struct Fit {
        double window_end_s;
        double least_s = INFINITY, last_least_s = INFINITY;
        /// The error that was last found too small to correct.
        double settled_s = 0;
        /// How much earlier the start may still be moved at once.
        double head_start_s;
        double doubt_s;
        int unsteady_windows = 0;
    };

    double correction(double delay_s, double now_s);
    double close_window(double now_s);

    const double rate_, latency_s_;
    const bool silent_losses_;
    /// Steady time of the last mark's sample, and the samples since.
    double origin_s_ = -INFINITY;
    std::uint64_t count_ = 0;
    std::optional<double> gap_s_;
    Fit fit_{};
    std::int64_t unix_offset_ns_ = 0;
    double sigma_s_ = 0, silent_loss_s_ = 0;
    bool is_replay_ = false;
};

} // namespace gr::sparseais::io
