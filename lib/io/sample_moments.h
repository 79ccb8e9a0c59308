// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>

namespace gr::sparseais::io {

/// Sums over cu8 samples, in the converter's steps from code 128.
struct SampleMoments {
    std::int64_t count = 0, i = 0, q = 0;
    /// Of I^2 + Q^2.
    std::int64_t energy = 0;
    /// Of I times its own Q, and of Q times the next sample's I.
    std::int64_t paired = 0, straddling = 0;
    /// Values of I and of Q that are 0 or 255.
    std::int64_t clipped = 0;
    int peak = 0;

    /// Reads one byte past the `samples`.
    void add(const std::uint8_t* bytes, std::size_t samples);

    /// Of I or Q. These need a sample.
    double variance() const;
    double correlation(std::int64_t products) const;
};

} // namespace gr::sparseais::io
