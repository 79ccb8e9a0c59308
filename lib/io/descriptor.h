// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace gr::sparseais::io {

/// `subject`, followed by what errno says.
inline std::string with_errno(const std::string& subject)
{
    return subject + ": " + std::generic_category().message(errno);
}

/// Owns a file descriptor.
class Descriptor {
public:
    /// Takes the result of open() or the like, and throws std::invalid_argument if that failed.
    Descriptor(int number, const std::string& subject) : d_number(number)
    {
        if (number < 0)
            throw std::invalid_argument(with_errno(subject));
    }
    Descriptor(Descriptor&& other) noexcept : d_number(std::exchange(other.d_number, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept
    {
        std::swap(d_number, other.d_number);
        return *this;
    }
    ~Descriptor()
    {
        if (d_number >= 0)
            ::close(d_number);
    }

    operator int() const { return d_number; }

    bool is_regular_file() const
    {
        struct stat status;
        return ::fstat(d_number, &status) == 0 && S_ISREG(status.st_mode);
    }

    /// Whether POLLIN or POLLOUT, or an error, comes within the time.
    bool ready(short event, int timeout_ms) const
    {
        pollfd request{d_number, event, 0};
        return ::poll(&request, 1, timeout_ms) > 0;
    }

private:
    int d_number;
};

} // namespace gr::sparseais::io
