// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/arrival_clock.h"

#include <sys/timex.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace gr::sparseais::io {
namespace {

// Three of rtl_tcp's buffers at its lowest rates.
constexpr double window_s = 1.5;
// The longest of those buffers. The first arrival may be only its beginning.
constexpr double longest_buffer_s = 0.6;
// Dates are set again when they are this far off: every 400 s, with a crystal 50 ppm off.
constexpr double tolerance_s = 0.02;
// Under rtl_tcp's shortest buffer (55 ms at 2.4 MS/s), and over a network's jitter. Windows whose
// delays differ by less are steady, and a steady delay that rose by more is a loss.
constexpr double least_loss_s = 0.05;
// A backlog clears or grows, so it is not steady. After 30 s it is taken for a loss all the same.
constexpr int most_unsteady_windows = 20;
// Later than any buffer explains.
constexpr double overdue_s = 1;
// Less is the time between reading the two clocks.
constexpr std::int64_t least_step_ns = 2'000'000;
// systemd-timesyncd reports an error of zero. This is usual for NTP over the Internet.
constexpr double least_host_sigma_s = 0.01;
constexpr double sigma_change = 1.5;

std::int64_t read_ns(clockid_t clock)
{
    timespec time;
    ::clock_gettime(clock, &time);
    return time.tv_sec * std::int64_t{1'000'000'000} + time.tv_nsec;
}

double host_sigma_s()
{
    // The kernel's own bound for a clock that nothing disciplines.
    constexpr double unsynchronised_s = 16;
    timex state{};
    if (::adjtimex(&state) < 0 || state.status & STA_UNSYNC)
        return unsynchronised_s;
    return std::max(state.esterror * 1e-6, least_host_sigma_s);
}

} // namespace

HostTime HostTime::now()
{
    for (;;) {
        // This clock runs on while the host sleeps.
        const std::int64_t steady_ns = read_ns(CLOCK_BOOTTIME), unix_ns = read_ns(CLOCK_REALTIME);
        // Being preempted between the two would look like a step.
        if (read_ns(CLOCK_BOOTTIME) - steady_ns < least_step_ns / 4)
            return {steady_ns * 1e-9, unix_ns - steady_ns, host_sigma_s()};
    }
}

ArrivalClock::ArrivalClock(double rate, double latency_s, bool silent_losses)
    : rate_(rate), latency_s_(latency_s), silent_losses_(silent_losses)
{
}

void ArrivalClock::skip(std::optional<double> seconds)
{
    gap_s_ = gap_s_ && seconds ? std::optional(*gap_s_ + *seconds) : std::nullopt;
}

std::optional<TimeMark> ArrivalClock::stamp(std::size_t count, std::size_t waiting,
                                            const HostTime& now)
{
    const double expected_s = origin_s_ + count_ / rate_;
    const double latest_s = now.steady_s - (count + waiting) / rate_;
    double start_s = std::max(expected_s, latest_s), lost_s = 0;
    // A gap that ends in the future is wrong: another machine's clock was set, or this is
    // SoapyRTLSDR 0.3.3, which counts each sample twice.
    if (gap_s_ && expected_s + *gap_s_ < start_s + overdue_s) {
        lost_s = *gap_s_;
        start_s = expected_s + lost_s;
    } else {
        lost_s = std::isfinite(expected_s) ? start_s - expected_s : 0;
        fit_ = {};
        fit_.window_end_s = now.steady_s + window_s;
        fit_.head_start_s = fit_.doubt_s = longest_buffer_s;
    }
    gap_s_ = 0;
    silent_loss_s_ = 0;
    start_s += correction(latest_s - start_s, now.steady_s);

    const double delay_s = latest_s - start_s;
    is_replay_ = -delay_s > overdue_s;
    const double doubt_s = std::max(fit_.doubt_s, delay_s > overdue_s ? delay_s : -delay_s);
    const double sigma_s = std::hypot(now.sigma_s, latency_s_ + tolerance_s, doubt_s);
    const bool stepped = std::abs(now.unix_offset_ns - unix_offset_ns_) > least_step_ns;
    if (start_s == expected_s && !stepped && sigma_s < sigma_s_ * sigma_change &&
        sigma_s > sigma_s_ / sigma_change) {
        count_ += count;
        return std::nullopt;
    }
    if (stepped)
        unix_offset_ns_ = now.unix_offset_ns;
    origin_s_ = start_s, count_ = count, sigma_s_ = sigma_s;
    return TimeMark{std::llround(start_s * 1e9) + unix_offset_ns_, sigma_s,
                    lost_s + silent_loss_s_};
}

double ArrivalClock::correction(double delay_s, double now_s)
{
    fit_.least_s = std::min(fit_.least_s, delay_s);
    if (now_s >= fit_.window_end_s)
        return close_window(now_s);
    if (delay_s > -tolerance_s)
        return 0;
    // A stream that is further ahead is being replayed fast, and keeps its own time.
    const double step_s = std::max(delay_s, -fit_.head_start_s);
    fit_.head_start_s += step_s;
    fit_.least_s -= step_s;
    return step_s;
}

double ArrivalClock::close_window(double now_s)
{
    const double least_s = std::exchange(fit_.least_s, INFINITY);
    const double last_s = std::exchange(fit_.last_least_s, least_s);
    fit_.window_end_s = now_s + window_s;
    fit_.head_start_s = 0;
    const bool steady = std::abs(least_s - last_s) < least_loss_s;
    if (!steady && (least_s < 0 || ++fit_.unsteady_windows < most_unsteady_windows)) {
        fit_.doubt_s = std::abs(least_s);
        return 0;
    }
    fit_.doubt_s = fit_.unsteady_windows = 0;
    const double error_s = steady ? std::min(least_s, last_s) : least_s;
    // Drift creeps past the tolerance, where a loss jumps.
    const double jump_s = error_s - std::exchange(fit_.settled_s, error_s);
    if (std::abs(error_s) <= tolerance_s)
        return 0;
    if (silent_losses_ && jump_s > least_loss_s)
        silent_loss_s_ = jump_s;
    fit_.settled_s = 0;
    fit_.last_least_s -= error_s;
    return error_s;
}

} // namespace gr::sparseais::io
