// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/descriptor.h"

#include <atomic>
#include <cstdint>
#include <deque>
#include <string>

namespace gr::sparseais::io {

/// A file or pipe that lines of text go to. A message's lines are written or dropped together,
/// and nothing here waits for a reader longer than it is told to.
class Outlet {
public:
    /// `path` is "-" for standard output, or a file to append to. Throws std::invalid_argument.
    explicit Outlet(const std::string& path);

    /// Takes one message's lines, which wait for `flush`.
    void send(const std::string& lines);

    /// Returns false if the file has not taken everything within the time. Throws
    /// std::system_error if it cannot be written; what waits is then kept for the next call.
    bool flush(int timeout_ms);

    /// Messages that were dropped, or still wait. Safe to call from any thread.
    std::uint64_t missed() const { return missed_; }
    std::uint64_t dropped() const { return dropped_; }

private:
    void forget(std::size_t written);
    std::size_t next_piece() const;

    const std::string name_;
    const Descriptor file_;
    const bool regular_;
    std::string waiting_;
    std::uint64_t written_ = 0;
    /// What `written_` will be after each waiting message.
    std::deque<std::uint64_t> ends_;
    std::atomic<std::uint64_t> missed_{0}, dropped_{0};
};

} // namespace gr::sparseais::io
