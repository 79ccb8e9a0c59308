// SPDX-License-Identifier: GPL-3.0-or-later
// Two ways to notice that a stream of cu8 has lost a byte, so that each Q is paired with the next
// I. That mirrors the spectrum, and swaps the AIS channels.
#pragma once

#include "io/sample_moments.h"

#include <optional>

namespace gr::sparseais::io {

/// From the signal. I and Q of one sample are uncorrelated, or steadily so in a flawed mixer, while
/// Q and the next I correlate for as long as a burst lies off the centre. A lost byte swaps the
/// two.
class PairingBySignal {
public:
    /// Takes a block about as long as a burst. True once the evidence is enough.
    bool is_broken(const SampleMoments& block);

private:
    double mean_paired_ = 0, mean_straddling_ = 0, shared_ = 0, evidence_ = 0;
    int blocks_ = 0;
};

/// From the stream. A dongle's buffers are multiples of 512 bytes, so the count of bytes has one
/// remainder whenever the reader has caught up.
class PairingByLength {
public:
    /// Takes the count of bytes so far, at such a moment.
    bool is_broken(std::uint64_t bytes);

private:
    std::optional<int> settled_;
    int remainder_ = 0, repeats_ = 0;
};

} // namespace gr::sparseais::io
