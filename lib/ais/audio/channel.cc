// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/audio/channel.h"

#include "ais/protocol/frame.h"

#include <Eigen/Cholesky>

namespace gr::sparseais::ais::audio {
namespace {

constexpr int terms = Channel::terms;
using Row = Eigen::Matrix<double, terms + 1, 1>;
using Products = Eigen::Matrix<double, terms + 1, terms + 1>;
using Stored = Eigen::Map<const Products>;

constexpr int first_bit = Channel::symbol_taps;
constexpr int remembered_bursts = 16;
/// What has been learnt counts for as much as this many of a burst's own bits.
constexpr double learnt_bits = 100;
constexpr double least_variance = 1e-3;

/// Fits `penalised`, and takes the error from `plain`.
Channel solve(const Products& penalised, const Products& plain, int count)
{
    using Square = Eigen::Matrix<double, terms, terms>;
    const Square square = penalised.topLeftCorner<terms, terms>();
    Row error = Row::Constant(-1);
    error.head<terms>() = square.ldlt().solve(penalised.col(terms).head<terms>());
    Channel channel;
    std::copy_n(error.data(), terms, channel.weights.begin());
    channel.noise =
        std::sqrt(std::max(least_variance, error.dot(plain.lazyProduct(error)) / count));
    return channel;
}

} // namespace

BitLevels Channel::whiten(const BitLevels& levels) const
{
    BitLevels out(levels.size());
    float slow = 0;
    for (int n = 0; n < static_cast<int>(levels.size()); ++n) {
        out[n] = levels[n] - weights[offset] - weights[slow_levels] * slow;
        for (int k = 0; k < std::min(n, level_taps); ++k)
            out[n] -= weights[first_level + k] * levels[n - 1 - k];
        slow += slow_gain * (levels[n] - slow);
    }
    return out;
}

std::array<float, Channel::patterns> Channel::expected_levels() const
{
    std::array<float, patterns> expected{};
    for (unsigned recent = 0; recent < patterns; ++recent)
        for (int k = 0; k < symbol_taps; ++k)
            expected[recent] += (recent >> k & 1 ? 1 : -1) * weights[k];
    return expected;
}

Evidence::Evidence(const BitLevels& levels, const Symbols& symbols, const Channel* guide)
{
    Eigen::Map<Products> products(products_.data());
    Row row = Row::Zero(), error = Row::Zero();
    if (guide) {
        std::copy(guide->weights.begin(), guide->weights.end(), error.data());
        error[terms] = -1;
        error /= guide->noise;
    }
    row[Channel::offset] = 1;
    for (int n = 0; n + Channel::later_symbols < static_cast<int>(symbols.size()); ++n) {
        if (n >= first_bit) {
            for (int k = 0; k < Channel::symbol_taps; ++k)
                row[k] = symbols[n + Channel::later_symbols - k];
            for (int k = 0; k < Channel::level_taps; ++k)
                row[Channel::first_level + k] = levels[n - 1 - k];
            row[terms] = levels[n];
            const double miss = error.dot(row), freedom = Channel::freedom;
            const Row weighted = (guide ? (freedom + 1) / (freedom + miss * miss) : 1) * row;
            products += weighted.lazyProduct(row.transpose());
            ++count_;
        }
        row[Channel::slow_symbols] +=
            Channel::slow_gain * (symbols[n] - row[Channel::slow_symbols]);
        row[Channel::slow_levels] += Channel::slow_gain * (levels[n] - row[Channel::slow_levels]);
    }
}

void Evidence::learn(const Evidence& burst)
{
    const Stored fresh(burst.products_.data());
    const Row sums = fresh.col(Channel::offset);
    const Products centred = fresh - sums.lazyProduct(sums.transpose()) / sums[Channel::offset];
    count_ = std::min(count_ + 1, remembered_bursts);
    Eigen::Map<Products> mean(products_.data());
    mean += (centred / burst.count_ - mean) / count_;
}

Channel Evidence::fit(const Evidence& learnt) const
{
    const Products own = Stored(products_.data());
    Products all = own + learnt_bits * Stored(learnt.products_.data());
    // Training is periodic, so by itself it settles only the three nearest symbols' weights.
    const double ridge = count_ < preamble_bits && learnt.empty() ? 30 : 0.1;
    for (int k = 0; k < Channel::offset; ++k)
        all(k, k) += k <= 2 * Channel::later_symbols ? 0.01 : ridge;
    return solve(all, own, count_);
}

float Evidence::noise_without_symbols() const
{
    const Products own = Stored(products_.data());
    Products all = own;
    for (int k = 0; k < Channel::offset; ++k)
        all(k, k) += k < Channel::first_level ? 1e9 : 0.1;
    return solve(all, own, count_).noise;
}

} // namespace gr::sparseais::ais::audio
