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
    Descriptor(int number, const std::string& subject) : number_(number)
    {
        if (number < 0)
            throw std::invalid_argument(with_errno(subject));
    }
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept
    {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor()
    {
        if (number_ >= 0)
            ::close(number_);
    }

    operator int() const { return number_; }

    bool is_regular_file() const
    {
        struct stat status;
        return ::fstat(number_, &status) == 0 && S_ISREG(status.st_mode);
    }

    /// Whether POLLIN or POLLOUT, or an error, comes within the time.
    bool ready(short event, int timeout_ms) const
    {
        pollfd request{number_, event, 0};
        return ::poll(&request, 1, timeout_ms) > 0;
    }

private:
    int number_;
};

} // namespace gr::sparseais::io
