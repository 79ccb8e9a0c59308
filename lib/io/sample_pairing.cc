// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_pairing.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparseais::io {

bool PairingBySignal::is_broken(const SampleMoments& block)
{
    constexpr int memory_blocks = 64;
    // In squared standard errors. Noise gathers this much once in some e^25 blocks, and strong
    // bursts in five.
    constexpr double enough = 100, most_per_block = enough / 5;
    // What noise alone gives both correlations at once, in one block of a thousand.
    constexpr double shared_by_noise = 5, forgetting = 0.995;

    const double root = std::sqrt(block.count);
    const double paired = root * block.correlation(block.paired) - mean_paired_;
    const double straddling = root * block.correlation(block.straddling) - mean_straddling_;
    blocks_ = std::min(blocks_ + 1, memory_blocks);
    mean_paired_ += paired / blocks_;
    mean_straddling_ += straddling / blocks_;
    // A signal at the very centre moves both, and then only far more counts.
    shared_ = std::max(forgetting * shared_, std::min(paired * paired, straddling * straddling));
    const double unit = std::max(shared_ / shared_by_noise, 1.0);
    const double news = (paired * paired - 2 * straddling * straddling) / unit;
    evidence_ = std::max(evidence_ + std::min(news, most_per_block), 0.0);
    return evidence_ >= enough;
}

bool PairingByLength::is_broken(std::uint64_t bytes)
{
    // A small modulus also suits relays that cut the stream anew. Pieces of random lengths give
    // one remainder this often in a row once in 16^7.
    constexpr int modulus = 16, enough = 8;
    const int remainder = bytes % modulus;
    repeats_ = std::exchange(remainder_, remainder) == remainder ? repeats_ + 1 : 1;
    if (repeats_ < enough)
        return false;
    repeats_ = enough;
    return (remainder - std::exchange(settled_, remainder).value_or(remainder)) % 2;
}

} // namespace gr::sparseais::io
