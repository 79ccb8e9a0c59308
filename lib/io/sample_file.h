// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/descriptor.h"
#include "io/sample_format.h"

#include <vector>

namespace gr::sparseais::io {

/// Reads interleaved channels from a file or a pipe, as floats.
class SampleFile {
public:
    /// A `path` of "-" is standard input. Throws std::invalid_argument.
    SampleFile(const std::string& path, SampleFormat format, int channels);

    void seek(std::uint64_t byte);

    /// Whether `read` would return within the time.
    bool ready(int timeout_ms) const { return d_regular || d_file.ready(POLLIN, timeout_ms); }

    /// Reads once, at most `most` samples per channel, and writes them from item `at` of each of
    /// `out`. A pipe may give none before it has `ended`.
    std::size_t read(std::size_t most, void* const* out, std::size_t at);

    bool ended() const { return d_ended; }

private:
    const std::string d_path;
    const SampleFormat d_format;
    const std::size_t d_channels;
    const Descriptor d_file;
    const bool d_regular;
    std::vector<std::uint8_t> d_bytes;
    std::vector<float> d_interleaved;
    /// Bytes of a sample whose rest has not come yet, at the start of `d_bytes`.
    std::size_t d_held = 0;
    bool d_ended = false;
};

} // namespace gr::sparseais::io
