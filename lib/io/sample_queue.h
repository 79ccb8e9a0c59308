// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/sample_format.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace gr::sparseais::io {

/// Samples as a radio gave them.
struct Chunk {
    SampleFormat format;
    std::size_t antennas = 0;
    /// Per antenna.
    std::size_t count = 0;
    /// One whole antenna after another.
    std::vector<std::uint8_t> bytes;
    /// Unix time of the first sample, whole and fraction. Empty if it follows on from the last.
    std::optional<std::pair<std::uint64_t, double>> time;
};

/// Carries chunks from the thread that reads a radio to a flowgraph's.
class SampleQueue {
public:
    /// Waits while the queue is open and holds `limit` samples or more.
    void push(Chunk chunk, std::size_t limit);

    /// Empty if nothing came in time.
    std::optional<Chunk> pop(std::chrono::milliseconds patience);

    /// Nothing waits on a closed queue. What it holds can still be popped.
    void set_closed(bool closed);

    /// Closed and empty.
    bool ended() const;

private:
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Chunk> chunks_;
    std::size_t samples_ = 0;
    bool closed_ = false;
};

} // namespace gr::sparseais::io
