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
constexpr int remainder_ms = 60, idle_ms = 600;
constexpr int rtl_tcp_buffer_bytes = 1 << 18, trusted_buffers = 8;

} // namespace

SampleSocket::SampleSocket(int socket, double rate, double stall_s)
    : socket_(::fcntl(socket, F_DUPFD_CLOEXEC, 0), "the radio's socket"),
      batch_bytes_(2 * rate * batch_s), stall_s_(stall_s)
{
}

int SampleSocket::await_batch()
{
    const bool between_buffers = bytes_ % rtl_tcp_buffer_bytes == 0;
    const int wanted = between_buffers && whole_buffers_ ? rtl_tcp_buffer_bytes : batch_bytes_;
    if (std::exchange(low_water_bytes_, wanted) != wanted)
        ::setsockopt(socket_, SOL_SOCKET, SO_RCVLOWAT, &wanted, sizeof wanted);
    const int patience_ms = between_buffers || silent_s_ > 0 ? idle_ms : remainder_ms;
    if (!waiting_bytes_)
        socket_.ready(POLLIN, patience_ms);
    return patience_ms;
}

/// A buffer that came all at once, after a pause, shows that waiting for the next ones whole delays
/// nothing. Those would look the same from any server, so they prove nothing themselves.
void SampleSocket::watch_buffers(bool began_one)
{
    const auto now = Clock::now();
    if (began_one)
        buffer_began_ = now;
    if (bytes_ % rtl_tcp_buffer_bytes)
        return;
    if (whole_buffers_)
        --whole_buffers_;
    else if (buffer_began_ >= buffer_ended_ && 4 * (now - buffer_began_) < now - buffer_ended_)
        whole_buffers_ = trusted_buffers;
    buffer_ended_ = now;
}

std::size_t SampleSocket::read(std::uint8_t* out, std::size_t most)
{
    lacks_a_byte_ = false;
    const int patience_ms = await_batch();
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
    const bool began_a_buffer = bytes_ % rtl_tcp_buffer_bytes == 0;
    bytes_ += got;
    watch_buffers(began_a_buffer);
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
    ++bytes_;
    pairing_ = {};
}

void SampleSocket::hang_up() { ::shutdown(socket_, SHUT_RDWR); }

} // namespace gr::sparseais::io
