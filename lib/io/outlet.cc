// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/outlet.h"

#include <fcntl.h>

#include <climits>
#include <fstream>

namespace gr::sparseais::io {
namespace {

/// Over ten minutes of a busy harbour's NMEA.
constexpr std::size_t max_waiting_bytes = 2 << 20;

int open_for_appending(const std::string& path)
{
    if (path == "-")
        return ::dup(STDOUT_FILENO);
    return ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
}

bool ends_in_mid_line(const std::string& path)
{
    std::ifstream file(path, std::ios::binary);
    char last = '\n';
    file.seekg(-1, std::ios::end).get(last);
    return last != '\n';
}

} // namespace

Outlet::Outlet(const std::string& path)
    : name_(path == "-" ? "standard output" : path), file_(open_for_appending(path), name_),
      regular_(file_.is_regular_file())
{
    // A full disk or a power cut leaves half a line, which would spoil the next one.
    if (regular_ && path != "-" && ends_in_mid_line(path))
        waiting_ = "\r\n";
}

void Outlet::send(const std::string& lines)
{
    ++missed_;
    if (waiting_.size() <= max_waiting_bytes) {
        waiting_ += lines;
        ends_.push_back(written_ + waiting_.size());
    } else {
        ++dropped_;
    }
}

bool Outlet::flush(int timeout_ms)
{
    while (!waiting_.empty() && (regular_ || file_.ready(POLLOUT, timeout_ms))) {
        const ssize_t written = ::write(file_, waiting_.data(), next_piece());
        if (written >= 0)
            forget(written);
        else if (errno != EINTR && errno != EAGAIN)
            throw std::system_error(errno, std::generic_category(), name_);
    }
    return waiting_.empty();
}

void Outlet::forget(std::size_t written)
{
    waiting_.erase(0, written);
    written_ += written;
    for (; !ends_.empty() && ends_.front() <= written_; ends_.pop_front())
        --missed_;
}

/// A pipe that polls as ready takes PIPE_BUF bytes without blocking, and in one piece.
std::size_t Outlet::next_piece() const
{
    if (regular_ || waiting_.size() <= PIPE_BUF)
        return waiting_.size();
    const std::size_t line_end = waiting_.rfind('\n', PIPE_BUF - 1);
    return line_end == std::string::npos ? PIPE_BUF : line_end + 1;
}

} // namespace gr::sparseais::io
