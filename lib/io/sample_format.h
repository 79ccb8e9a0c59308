// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace gr::sparseais::io {

/// How samples lie in a file or on a wire.
struct SampleFormat {
    enum class Kind { floating, signed_integer, unsigned_integer };

    bool complex = true;
    Kind kind = Kind::floating;
    /// Of I, of Q, or of a real sample.
    int value_bytes = 4;
    bool big_endian = false;
    /// Those of an integer that only repeat its sign.
    int spare_bits = 0;
    /// In SigMF's form, such as "ci16_le".
    const char* name = "cf32_le";

    /// Takes a SigMF datatype, WAV's "ci24_le", SDRangel's "ci24in32_le", or what SDR programs and
    /// NumPy call them, such as "cs16", "fc32" and "complex64". Throws std::invalid_argument.
    static SampleFormat parse(const std::string& name);

    int values_per_sample() const { return complex ? 2 : 1; }
    std::size_t sample_bytes() const { return values_per_sample() * value_bytes; }
    bool is_native_float() const;

    /// Writes `values_per_sample()` floats for each of `samples`. Full scale becomes 1.
    void convert(const std::uint8_t* bytes, std::size_t samples, float* out) const;
};

} // namespace gr::sparseais::io
