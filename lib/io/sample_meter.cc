// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_meter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparseais::io {
namespace {

constexpr std::size_t kept_bytes = 2 * 2048;
// Where nobody asks for the levels.
constexpr double longest_s = 60;
// Of a Gaussian signal, in its standard deviations. What stands higher is a click, which does the
// less harm for being clipped.
constexpr double highest_crest = 3.5;
// A share that means 24 dB too much. Past it, the count of clipped values tells little.
constexpr double most_clipped = 0.96;

} // namespace

SampleMeter::SampleMeter(double rate)
    : block_samples_(std::max<std::int64_t>(rate * block_s, kept_bytes))
{
}

bool SampleMeter::take(const std::uint8_t* bytes, std::size_t samples)
{
    bool broken = false;
    // The last sample has no next one.
    for (std::size_t done = 0, count; done + 1 < samples; done += count) {
        count = std::min<std::size_t>(samples - 1 - done, block_samples_ - block_.count);
        const std::uint8_t* first = bytes + 2 * done;
        block_start_.insert(block_start_.end(), first,
                            first + std::min(2 * count, kept_bytes - block_start_.size()));
        block_.add(first, count);
        if (block_.count < block_samples_)
            continue;
        broken |= pairing_.is_broken(block_);
        if (blind_s_ > 0)
            blind_s_ -= block_s;
        else if (seconds() < longest_s)
            measure_block();
        block_ = {};
        block_start_.clear();
    }
    return broken;
}

void SampleMeter::forget_pairing()
{
    pairing_ = {};
    block_ = {};
    block_start_.clear();
}

void SampleMeter::measure_block()
{
    const double variance = block_.variance();
    if (levels_.crests.empty() || variance < least_variance_) {
        least_variance_ = variance;
        std::swap(levels_.quietest, block_start_);
    }
    // A carrier of amplitude A spends the share acos(1 / A) / (pi / 2) beyond full scale.
    const double clipped = std::min(block_.clipped / (2.0 * block_.count), most_clipped);
    const double crest = std::min<double>(block_.peak, highest_crest * std::sqrt(variance));
    levels_.crests.push_back(crest / 128 / std::cos(M_PI_2 * clipped));
}

Levels SampleMeter::restart(double blind_s)
{
    blind_s_ = blind_s;
    return std::exchange(levels_, {});
}

} // namespace gr::sparseais::io
