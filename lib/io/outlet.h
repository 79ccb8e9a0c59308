// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

namespace gr::sparseais::io {

/// Somewhere that lines of text go. A message's lines are sent or dropped together, and nothing
/// here waits for a reader longer than it is told to.
class Outlet {
public:
    /// `destination` is "-" for standard output, "udp://HOST:PORT", "tcp://[HOST:]PORT" to serve,
    /// or a file to append to. Throws std::invalid_argument.
    static std::unique_ptr<Outlet> open(const std::string& destination);

    virtual ~Outlet() = default;

    /// Takes one message's lines. They may wait for `flush`.
    virtual void send(const std::string& lines) = 0;

    /// Returns false if a file or pipe has not taken everything within the time. Throws
    /// std::system_error if it cannot be written; what waits is then kept for the next call.
    virtual bool flush(int timeout_ms) = 0;

    /// Messages that were dropped, or still wait. Safe to call from any thread.
    std::uint64_t missed() const { return missed_; }

protected:
    std::atomic<std::uint64_t> missed_{0};
};

} // namespace gr::sparseais::io
