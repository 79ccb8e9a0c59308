// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/sample_pairing.h"

#include <vector>

namespace gr::sparseais::io {

/// What an 8-bit converter has seen, from which radios/gain.py chooses the gain.
struct Levels {
    /// The highest amplitude in each block, over full scale: above 1 where it was clipped.
    std::vector<float> crests;
    /// The first samples of the block with the least power, as cu8.
    std::vector<std::uint8_t> quietest;
};

/// Watches a dongle's samples, a block at a time.
class SampleMeter {
public:
    /// An AIS slot.
    static constexpr double block_s = 60.0 / 2250;

    explicit SampleMeter(double rate);

    /// Returns whether the signal shows that I and Q are wrongly paired.
    bool take(const std::uint8_t* bytes, std::size_t samples);

    /// Also drops the block in hand, whose old pairing would count against the new.
    void forget_pairing();

    double seconds() const { return levels_.crests.size() * block_s; }

    /// Hands over the levels, and starts anew after `blind_s`.
    Levels restart(double blind_s);

private:
    void measure_block();

    const std::int64_t block_samples_;
    SampleMoments block_;
    std::vector<std::uint8_t> block_start_;
    Levels levels_;
    double least_variance_ = 0, blind_s_ = 0;
    PairingBySignal pairing_;
};

} // namespace gr::sparseais::io
