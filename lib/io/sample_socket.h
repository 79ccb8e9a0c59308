// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/descriptor.h"
#include "io/sample_pairing.h"

#include <atomic>
#include <chrono>

namespace gr::sparseais::io {

/// Reads cu8 samples from a connected socket, with few wake-ups. Other threads may only ask for its
/// `state` and `hang_up`.
class SampleSocket {
public:
    enum class State { open, ended, stalled };

    /// Keeps its own copy of `socket`. A silence of `stall_s` ends the reading.
    SampleSocket(int socket, double rate, double stall_s);

    /// Waits for a batch, for 0.6 s at most, and returns the count of samples.
    std::size_t read(std::uint8_t* out, std::size_t most);

    /// The samples that had come and that the last `read` had no room for.
    std::size_t waiting() const { return waiting_bytes_ / 2; }

    /// Whether the last `read` found from the stream's length that a byte is missing.
    bool lacks_a_byte() const { return lacks_a_byte_; }

    /// Shifts the stream by a byte, which pairs I and Q again.
    void pair_anew();

    State state() const { return state_; }
    void hang_up();

private:
    using Clock = std::chrono::steady_clock;

    /// Returns how long it was ready to wait.
    int await_batch();
    void watch_buffers(bool began_one);

    const Descriptor socket_;
    const int batch_bytes_;
    const double stall_s_;
    std::atomic<State> state_{State::open};
    std::uint64_t bytes_ = 0;
    int waiting_bytes_ = 0;
    /// An I whose Q has not come yet.
    std::optional<std::uint8_t> held_;
    double silent_s_ = 0;
    int low_water_bytes_ = 0;
    /// Of rtl_tcp's buffers: when the last one ended and this one began, and how many more may be
    /// waited for whole.
    Clock::time_point buffer_ended_ = Clock::now(), buffer_began_;
    int whole_buffers_ = 0;
    PairingByLength pairing_;
    bool lacks_a_byte_ = false;
};

} // namespace gr::sparseais::io
