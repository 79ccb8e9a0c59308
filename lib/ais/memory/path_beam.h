// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/memory/lattice.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace gr::sparseais::ais::memory {

/// Which paths a beam keeps.
struct Pruning {
    /// Of all the paths' probability.
    float least_share;
    int most_paths;
};

/// exp(x) for x <= 0, within 0.01%, and never 0. A compiler can vectorise it.
inline float quick_exp(float x)
{
    const float octaves = std::max(x, -50.0f) * 1.44269504f + 127;
    const std::int32_t whole = octaves, bits = whole << 23;
    const float part = octaves - whole;
    float power;
    std::memcpy(&power, &bits, sizeof power);
    return power * (1 + part * (0.695502f + part * (0.226270f + part * 0.078024f)));
}

/// Breadth-first search (the M-algorithm) over the bits of a frame, with bit stuffing and NRZI.
/// A path's weight is the prior of its bits times the likelihood of its symbols.
///
/// A `Source` gives the prior: `chance_of_one(cursor)`, `advance(cursor, bit)` and
/// `is_stuffed(cursor)`. A `Signal` gives the likelihood: `step(t)` has `log_likelihood(state,
/// symbols)`, `next(state, symbols)` and `log_scale`, a term that all paths share. Step t adds
/// symbol t + 1, which is the lowest bit of `symbols`.
template <class Signal, class Source>
class PathBeam {
public:
    struct Path {
        float weight;
        typename Signal::State state;
        typename Source::Cursor cursor;
        /// `parity` is that of all its high symbols, and `ones` the run that leads to stuffing.
        std::uint8_t symbols, parity, ones;
        /// Its bits since it was last merged, the earliest lowest, and the node that it then
        /// became.
        std::uint8_t fresh_count;
        std::uint16_t fresh_bits, node;
    };

    /// Follows the known preamble, and returns the path that all others grow from.
    Path start(Signal& signal, const Symbols& preamble)
    {
        Path path{1, {}, {}, preamble[0] > 0, 0, 0, 0, 0, 0};
        double log_weight = 0;
        for (int t = 0; t + 1 < static_cast<int>(preamble.size()); ++t) {
            const auto& step = signal.step(t);
            path.symbols = path.symbols << 1 | (preamble[t + 1] > 0);
            log_weight += step.log_scale + step.log_likelihood(path.state, path.symbols);
            path.state = step.next(path.state, path.symbols);
        }
        restart(preamble.size() - 1, log_weight);
        return path;
    }
    void restart(int step, double log_weight)
    {
        paths_.clear();
        step_ = step;
        log_weight_ = log_weight;
        kept_ = 1;
    }
    /// The weights of the first paths add up to 1.
    void add(const Path& path) { paths_.push_back(path); }

    /// Their weights add up to 1.
    const std::vector<Path>& paths() const { return paths_; }
    const Path& best() const { return paths_[best_]; }
    int next_step() const { return step_; }
    /// Of the paths that are left, against noise alone.
    double log_weight() const { return log_weight_; }
    /// The weight of the dropped paths over that of those left, had they fared as well since.
    double dropped() const { return 1 / kept_ - 1; }
    /// Paths extended, over its whole life.
    std::int64_t work() const { return work_; }

    void grow(Signal& signal, Source& source, const Pruning& pruning)
    {
        const auto& step = signal.step(step_++);
        const int count = 2 * paths_.size();
        work_ += paths_.size();
        if (static_cast<int>(weights_.size()) < count) {
            weights_.resize(2 * count);
            fits_.resize(2 * count);
            chosen_.resize(2 * count);
        }
        float best_fit = -INFINITY;
        for (int k = 0; k < count; k += 2) {
            const Path& path = paths_[k / 2];
            const float one = path.ones == stuffed_after ? 0 : source.chance_of_one(path.cursor);
            weights_[k] = path.weight * (1 - one);
            weights_[k + 1] = path.weight * one;
            fits_[k] = step.log_likelihood(path.state, symbols_after(path, false));
            fits_[k + 1] = step.log_likelihood(path.state, symbols_after(path, true));
            best_fit = std::max(best_fit, std::max(fits_[k], fits_[k + 1]));
        }
        for (int k = 0; k < count; ++k)
            weights_[k] *= quick_exp(fits_[k] - best_fit);
        float total = 0, most = 0;
        for (int k = 0; k < count; k += 2) {
            total += weights_[k] + weights_[k + 1];
            most = std::max(most, std::max(weights_[k], weights_[k + 1]));
        }
        if (!(total > 0 && total < INFINITY)) {
            log_weight_ = -INFINITY;
            return;
        }
        const auto [survivors, lost] =
            choose(count, total * pruning.least_share, most, pruning.most_paths);
        const float kept = total - lost, scale = 1 / kept;
        kept_ *= 1 - static_cast<double>(lost) / total;
        log_weight_ += step.log_scale + best_fit + std::log(kept);

        grown_.resize(survivors);
        for (int n = 0; n < survivors; ++n) {
            const int k = chosen_[n];
            const bool bit = k & 1;
            Path& path = grown_[n] = paths_[k / 2];
            best_ = weights_[k] == most ? n : best_;
            path.weight = weights_[k] * scale;
            path.symbols = symbols_after(path, bit);
            path.parity ^= path.symbols & 1;
            path.state = step.next(path.state, path.symbols);
            if (path.ones == stuffed_after) {
                path.ones = 0;
            } else {
                path.ones = (path.ones + 1) * (bit & source.is_stuffed(path.cursor));
                path.fresh_bits |= bit << (path.fresh_count++ & 15);
                source.advance(path.cursor, bit);
            }
        }
        paths_.swap(grown_);
    }

    /// Makes one path of those that have the same future, and a level of the lattice from what they
    /// differ in. It must come at least every 16 steps, and needs the source's `bits(cursor)` so
    /// far and its `context(cursor)`. With `to_end`, all paths become one.
    void merge(Source& source, Lattice& lattice, bool to_end)
    {
        std::size_t size = 16;
        while (size < 2 * paths_.size())
            size *= 2;
        nodes_.assign(size, {0, -1});
        grown_.clear();
        for (const Path& path : paths_) {
            const int bits = source.bits(path.cursor);
            const std::uint64_t line = (path.symbols & Signal::remembered_symbols) << 7 |
                                       path.parity << 6 | path.ones << 3 | bits % 8;
            const std::uint64_t key = to_end ? 0 : source.context(path.cursor) << 15 | line;
            std::size_t place = key * 0x9E3779B97F4A7C15 >> 40;
            while (nodes_[place &= size - 1].second >= 0 && nodes_[place].first != key)
                ++place;
            int& node = nodes_[place].second;
            if (node < 0) {
                nodes_[place] = {key, grown_.size()};
                weights_[node] = 0;
                grown_.push_back(path);
            } else if (path.weight > grown_[node].weight) {
                grown_[node] = path;
            }
            weights_[node] += path.weight;
            lattice.add({path.node, node, path.weight, path.fresh_bits, bits - path.fresh_count,
                         path.fresh_count});
        }
        paths_.swap(grown_);
        lattice.close_level(paths_.size());
        best_ =
            std::max_element(weights_.begin(), weights_.begin() + paths_.size()) - weights_.begin();
        for (std::size_t node = 0; node < paths_.size(); ++node) {
            Path& path = paths_[node];
            path.weight = weights_[node];
            path.node = node;
            path.fresh_bits = path.fresh_count = 0;
        }
    }

private:
    static constexpr int stuffed_after = 5;

    /// A 0 changes the level.
    static std::uint8_t symbols_after(const Path& path, bool bit)
    {
        return path.symbols << 1 | ((path.symbols & 1) == bit);
    }

    /// Lists the children that stay. Returns their number, and the weight of the others.
    std::pair<int, float> choose(int count, float least, float highest, int most_paths)
    {
        least = std::clamp(least, std::min(1e-36f, highest), highest);
        int survivors = 0;
        float lost = 0;
        for (int k = 0; k < count; ++k) {
            const bool stays = weights_[k] >= least;
            chosen_[survivors] = k;
            survivors += stays;
            lost += stays ? 0 : weights_[k];
        }
        // Raising the bar in steps is quicker than sorting, and leaves room for the next few bits.
        while (survivors > most_paths) {
            least = std::min(least * 2.5f, highest);
            const int candidates = std::exchange(survivors, 0);
            for (int n = 0; n < candidates; ++n) {
                const int k = chosen_[n];
                const bool stays = weights_[k] >= least && (least < highest || survivors == 0);
                chosen_[survivors] = k;
                survivors += stays;
                lost += stays ? 0 : weights_[k];
            }
        }
        return {survivors, lost};
    }

    std::vector<Path> paths_, grown_;
    std::vector<float> weights_, fits_;
    std::vector<int> chosen_;
    /// A hash table from what paths must share to their node.
    std::vector<std::pair<std::uint64_t, int>> nodes_;
    int step_ = 0, best_ = 0;
    double log_weight_ = 0, kept_ = 1;
    std::int64_t work_ = 0;
};

} // namespace gr::sparseais::ais::memory
