// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/arrival_clock.h"
#include "io/sample_format.h"
#include "io/sample_meter.h"
#include "io/sample_socket.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

namespace gr::sparseais::io {

/// Samples as a radio gave them.
struct Chunk {
    SampleFormat format;
    std::size_t antennas = 0;
    /// Per antenna.
    std::size_t count = 0;
    /// One whole antenna after another.
    std::vector<std::uint8_t> bytes;
    /// Empty if the samples follow on from the last.
    std::optional<TimeMark> mark;
};

struct Mishaps {
    /// Times that samples were lost while connected, and how many per antenna.
    std::uint64_t overflows = 0, dropped_samples = 0;
    std::uint64_t lost_bytes = 0;
};

/// Carries a radio's samples to a flowgraph's thread, and dates and meters them on the way.
///
/// The radio's thread pushes chunks. Or it lends its socket, which the flowgraph's thread then
/// reads straight into its own buffer: that saves a copy and a wake-up for each batch.
class SampleQueue {
public:
    /// Call once, before any samples. The arguments are ArrivalClock's.
    void set_stream(double rate, double latency_s, bool silent_losses);

    /// Samples are missing before the next ones; without `seconds`, for an unknown time.
    void skip(std::optional<double> seconds, bool overflow);

    /// Waits while the queue is open and holds a second of samples.
    void push(Chunk chunk);

    /// Null takes the socket back, and hangs up.
    void lend(std::shared_ptr<SampleSocket> socket);

    /// Waits until the queue is closed, the lent socket has ended or lost a byte, or `levels_s` of
    /// levels are ready.
    void await_news(double levels_s);

    /// Empty until `seconds` of them are ready.
    std::optional<Levels> take_levels(double seconds);

    /// After a change of gain: leaves out of the levels all that has come, and `seconds` more.
    void blind_levels(double seconds);

    Mishaps mishaps() const;
    bool is_replay() const;

    /// Nothing waits on a closed queue. What it holds can still be popped.
    void set_closed(bool closed);

    /// Empty if nothing came in time, or if there is a socket to `read`.
    std::optional<Chunk> pop(std::chrono::milliseconds patience);

    /// Reads cu8 from the lent socket, if there is one. The chunk has no bytes of its own.
    Chunk read(std::uint8_t* out, std::size_t most);

    /// Closed and empty.
    bool ended() const;

private:
    void stamp(Chunk& chunk, std::size_t waiting, const HostTime& arrival);
    bool is_readable() const;
    bool has_news() const;

    mutable std::mutex mutex_;
    std::condition_variable for_radio_, for_flowgraph_;
    std::deque<Chunk> chunks_;
    std::shared_ptr<SampleSocket> socket_;
    std::size_t queued_samples_ = 0, waiting_samples_ = 0;
    double rate_ = 0, wanted_levels_s_ = INFINITY;
    std::optional<ArrivalClock> clock_;
    std::optional<SampleMeter> meter_;
    Mishaps mishaps_;
    bool closed_ = false, overflowed_ = false, lost_a_byte_ = false;
};

} // namespace gr::sparseais::io
