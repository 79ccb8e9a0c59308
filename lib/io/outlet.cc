// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/outlet.h"

#include "io/descriptor.h"
#include "io/socket_outlets.h"

#include <fcntl.h>

#include <climits>
#include <deque>

namespace gr::sparseais::io {
namespace {

class FileOutlet : public Outlet {
public:
    explicit FileOutlet(const std::string& path)
        : d_name(path == "-" ? "standard output" : path),
          d_file(path == "-" ? ::dup(STDOUT_FILENO)
                             : ::open(path.c_str(),
                                      O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666),
                 d_name),
          d_regular(d_file.is_regular_file())
    {
    }

    void send(const std::string& lines) override
    {
        ++d_missed;
        if (d_waiting.size() <= max_waiting_bytes) {
            d_waiting += lines;
            d_ends.push_back(d_written + d_waiting.size());
        }
    }

    bool flush(int timeout_ms) override
    {
        while (!d_waiting.empty() && (d_regular || d_file.ready(POLLOUT, timeout_ms))) {
            const ssize_t written = ::write(d_file, d_waiting.data(), next_piece());
            if (written >= 0)
                forget(written);
            else if (errno != EINTR && errno != EAGAIN)
                throw std::system_error(errno, std::generic_category(), d_name);
        }
        return d_waiting.empty();
    }

private:
    /// Over ten minutes of a busy harbour's NMEA.
    static constexpr std::size_t max_waiting_bytes = 2 << 20;

    void forget(std::size_t written)
    {
        d_waiting.erase(0, written);
        d_written += written;
        for (; !d_ends.empty() && d_ends.front() <= d_written; d_ends.pop_front())
            --d_missed;
    }

    /// A pipe that polls as ready takes PIPE_BUF bytes without blocking, and in one piece.
    std::size_t next_piece() const
    {
        if (d_regular || d_waiting.size() <= PIPE_BUF)
            return d_waiting.size();
        const std::size_t line_end = d_waiting.rfind('\n', PIPE_BUF - 1);
        return line_end == std::string::npos ? PIPE_BUF : line_end + 1;
    }

    const std::string d_name;
    const Descriptor d_file;
    const bool d_regular;
    std::string d_waiting;
    std::uint64_t d_written = 0;
    /// What `d_written` will be after each waiting message.
    std::deque<std::uint64_t> d_ends;
};

} // namespace

std::unique_ptr<Outlet> Outlet::open(const std::string& destination)
{
    const std::string scheme = destination.substr(0, 6);
    if (scheme == "udp://")
        return open_udp(destination.substr(scheme.size()));
    if (scheme == "tcp://")
        return open_tcp_server(destination.substr(scheme.size()));
    return std::make_unique<FileOutlet>(destination);
}

} // namespace gr::sparseais::io
