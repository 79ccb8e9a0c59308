// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparseais/receiver.h>

#include <future>
#include <memory>

namespace gr::sparseais {

namespace ais::memory {
class ShipMemory;
}

/// Owns a receiver block's ship memory, and keeps it in a file if asked to.
class MemoryKeeper {
public:
    explicit MemoryKeeper(bool enabled);
    ~MemoryKeeper();

    /// Null if it is not enabled. It never moves.
    ais::memory::ShipMemory* ships() { return ships_.get(); }

    /// Loads the file, if it exists. Call it before the stream starts.
    void keep_in(const std::string& path);
    /// Saves every few minutes of the stream, without waiting for the disk.
    void tend(double now_s);
    /// Saves, and waits for the disk.
    void close(double now_s);
    void report(double now_s, receiver_status& status) const;

private:
    void start_saving(double now_s);

    std::unique_ptr<ais::memory::ShipMemory> ships_;
    std::string path_, fault_;
    double saved_s_ = 0;
    /// Gives what went wrong, if anything.
    std::future<std::string> saving_;
};

} // namespace gr::sparseais
