// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_file.h"

#include <fcntl.h>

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

SampleFile::SampleFile(const std::string& path, SampleFormat format, int channels)
    : d_path(path), d_format(format), d_channels(channels),
      // Without O_NONBLOCK, a named pipe would not open before its writer does.
      d_file(path == "-" ? ::dup(STDIN_FILENO)
                         : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK),
             path),
      d_regular(d_file.is_regular_file()), d_bytes(piece_bytes),
      d_interleaved(channels > 1 ? piece_bytes / format.value_bytes : 0)
{
#ifdef F_SETPIPE_SZ
    // A larger pipe wakes both ends less often.
    ::fcntl(d_file, F_SETPIPE_SZ, 1 << 20);
#endif
}

void SampleFile::seek(std::uint64_t byte)
{
    if (::lseek(d_file, byte, SEEK_SET) < 0)
        throw std::invalid_argument(with_errno(d_path));
    d_held = 0;
    d_ended = false;
}

std::size_t SampleFile::read(std::size_t most, void* const* out, std::size_t at)
{
    const std::size_t frame_bytes = d_channels * d_format.sample_bytes();
    const auto output = [&](std::size_t channel) {
        return static_cast<float*>(out[channel]) + at * d_format.values_per_sample();
    };
    const bool in_place = d_channels == 1 && d_format.is_native_float();
    auto* bytes = in_place ? reinterpret_cast<std::uint8_t*>(output(0)) : d_bytes.data();
    const std::size_t wanted = in_place ? most : std::min(most, piece_bytes / frame_bytes);

    std::memmove(bytes, d_bytes.data(), d_held);
    const ssize_t got = ::read(d_file, bytes + d_held, wanted * frame_bytes - d_held);
    if (got < 0 && errno != EINTR && errno != EAGAIN)
        throw std::invalid_argument(with_errno(d_path));
    d_ended = got == 0;
    const std::size_t total = d_held + std::max<ssize_t>(got, 0);
    const std::size_t count = total / frame_bytes;

    if (d_channels > 1) {
        const float* in = reinterpret_cast<const float*>(bytes);
        if (!d_format.is_native_float()) {
            d_format.convert(bytes, count * d_channels, d_interleaved.data());
            in = d_interleaved.data();
        }
        const auto take = d_format.complex ? take_channel<2> : take_channel<1>;
        for (std::size_t channel = 0; channel < d_channels; ++channel)
            take(in + channel * d_format.values_per_sample(), d_channels, count, output(channel));
    } else if (!in_place) {
        d_format.convert(bytes, count, output(0));
    }
    d_held = total % frame_bytes;
    std::memmove(d_bytes.data(), bytes + count * frame_bytes, d_held);
    return count;
}

} // namespace gr::sparseais::io
