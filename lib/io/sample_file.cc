// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_file.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>

namespace gr::sparseais::io {
namespace {

// Few system calls, and still in the second-level cache when it is converted.
constexpr std::size_t piece_bytes = 1 << 17;

template <int Values>
void take_channel(const float* in, std::size_t channels, std::size_t count, float* out)
{
    for (std::size_t k = 0; k < count; ++k)
        std::memcpy(out + Values * k, in + Values * channels * k, Values * sizeof(float));
}

} // namespace

SampleFile::SampleFile(const std::string& path, SampleFormat format, int channels, bool packed)
    : path_(path), format_(format), channels_(channels),
      // Without O_NONBLOCK, a named pipe would not open before its writer does.
      file_(path == "-" ? ::dup(STDIN_FILENO)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK),
            path),
      regular_(file_.is_regular_file()),
      in_place_(channels == 1 && (packed || format.is_native_float())), bytes_(piece_bytes),
      interleaved_(channels > 1 ? piece_bytes / format.value_bytes : 0)
{
#ifdef F_SETPIPE_SZ
    // A larger pipe wakes both ends less often.
    ::fcntl(file_, F_SETPIPE_SZ, 1 << 20);
#endif
}

void SampleFile::seek(std::uint64_t byte)
{
    if (::lseek(file_, byte, SEEK_SET) < 0)
        throw std::invalid_argument(with_errno(path_));
    held_ = 0;
    ended_ = false;
}

std::size_t SampleFile::waiting() const
{
    int bytes = 0;
    if (!regular_)
        ::ioctl(file_, FIONREAD, &bytes);
    return bytes / (channels_ * format_.sample_bytes());
}

std::size_t SampleFile::read(std::size_t most, void* const* out, std::size_t at)
{
    const std::size_t frame_bytes = channels_ * format_.sample_bytes();
    const auto output = [&](std::size_t channel) {
        return static_cast<float*>(out[channel]) + at * format_.values_per_sample();
    };
    auto* bytes = in_place_ ? static_cast<std::uint8_t*>(out[0]) + at * frame_bytes : bytes_.data();
    const std::size_t wanted = in_place_ ? most : std::min(most, piece_bytes / frame_bytes);

    std::memmove(bytes, bytes_.data(), held_);
    const ssize_t got = ::read(file_, bytes + held_, wanted * frame_bytes - held_);
    if (got < 0 && errno != EINTR && errno != EAGAIN)
        throw std::invalid_argument(with_errno(path_));
    ended_ = got == 0;
    const std::size_t total = held_ + std::max<ssize_t>(got, 0);
    const std::size_t count = total / frame_bytes;

    if (channels_ > 1) {
        const float* in = reinterpret_cast<const float*>(bytes);
        if (!format_.is_native_float()) {
            format_.convert(bytes, count * channels_, interleaved_.data());
            in = interleaved_.data();
        }
        const auto take = format_.complex ? take_channel<2> : take_channel<1>;
        for (std::size_t channel = 0; channel < channels_; ++channel)
            take(in + channel * format_.values_per_sample(), channels_, count, output(channel));
    } else if (!in_place_) {
        format_.convert(bytes, count, output(0));
    }
    held_ = total % frame_bytes;
    std::memmove(bytes_.data(), bytes + count * frame_bytes, held_);
    return count;
}

} // namespace gr::sparseais::io
