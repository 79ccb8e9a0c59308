// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_socket.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

namespace gr::sparseais::io {
namespace {

// A wake-up costs as much as receiving tens of milliseconds of signal. Longer batches would take a
// message past 100 ms from its burst.
constexpr double batch_s = 0.04;
// For what is left of a large buffer once its whole batches are read, and for nothing in sight.
constexpr int remainder_ms = 60, idle_ms = 500;
constexpr std::uint64_t rtl_tcp_buffer_bytes = 1 << 18;

} // namespace

SampleSocket::SampleSocket(int socket, double rate, double stall_s)
    : socket_(::fcntl(socket, F_DUPFD_CLOEXEC, 0), "the radio's socket"), stall_s_(stall_s)
{
    const int batch_bytes = 2 * rate * batch_s;
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVLOWAT, &batch_bytes, sizeof batch_bytes);
}

std::size_t SampleSocket::read(std::uint8_t* out, std::size_t most)
{
    lacks_a_byte_ = false;
    const bool between_buffers = silent_s_ > 0 || bytes_ % rtl_tcp_buffer_bytes == 0;
    const int patience_ms = between_buffers ? idle_ms : remainder_ms;
    if (!waiting_bytes_)
        socket_.ready(POLLIN, patience_ms);

    const std::size_t held = held_.has_value(), room = 2 * most - held;
    out[0] = held_.value_or(0);
    const ssize_t got = ::recv(socket_, out + held, room, MSG_DONTWAIT);
    waiting_bytes_ = 0;
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR))
            state_ = State::ended;
        else if ((silent_s_ += patience_ms / 1e3) >= stall_s_)
            state_ = State::stalled;
        return 0;
    }
    silent_s_ = 0;
    bytes_ += got;
    if (std::size_t(got) == room)
        ::ioctl(socket_, FIONREAD, &waiting_bytes_);
    else
        lacks_a_byte_ = pairing_.is_broken(bytes_);
    const std::size_t total = held + got;
    held_ = total % 2 ? std::optional(out[total - 1]) : std::nullopt;
    return total / 2;
}

void SampleSocket::pair_anew()
{
    // With no byte held, the next one is a Q whose I is gone. Mid-scale stands in for that.
    held_ = held_ ? std::nullopt : std::optional<std::uint8_t>(128);
    pairing_ = {};
}

void SampleSocket::hang_up() { ::shutdown(socket_, SHUT_RDWR); }

} // namespace gr::sparseais::io
