// SPDX-License-Identifier: GPL-3.0-or-later
// Tests of given symbols against random ones, which need no prior at all.
#pragma once

#include "ais/memory/path_beam.h"
#include "ais/protocol/frame.h"

#include <array>

namespace gr::sparseais::ais::memory {

/// One sequence of symbols, followed through a PathBeam's signal.
template <class Signal>
struct Track {
    typename Signal::State state{};
    std::uint8_t symbols = 0;

    /// Returns the step's log-likelihood.
    float add(const typename Signal::Step& step, bool high)
    {
        symbols = symbols << 1 | high;
        const float fit = step.log_likelihood(state, symbols);
        state = step.next(state, symbols);
        return fit;
    }

    /// The track that has taken the steps before `step`.
    static Track along(Signal& signal, const Symbols& symbols, int step)
    {
        Track track{{}, symbols[0] > 0};
        for (int t = 0; t < step; ++t)
            track.add(signal.step(t), symbols[t + 1] > 0);
        return track;
    }
};

/// The forward algorithm over all ways to go on from a track. A state is the last two symbols and
/// the parity of all, which tells phases half a turn apart.
template <class Signal>
class RandomSymbols {
public:
    explicit RandomSymbols(const Track<Signal>& start)
    {
        tracks_.fill(start);
        weights_[start.symbols & 3] = 1;
    }

    /// Returns the step's log-likelihood.
    float add(const typename Signal::Step& step)
    {
        float weights[2 * states], fits[2 * states], best_fit = -INFINITY, total = 0;
        for (int k = 0; k < 2 * states; ++k) {
            const Track<Signal>& from = tracks_[k / 2];
            weights[k] = weights_[k / 2] / 2;
            fits[k] = step.log_likelihood(from.state, from.symbols << 1 | k % 2);
            best_fit = std::max(best_fit, fits[k]);
        }
        for (int k = 0; k < 2 * states; ++k)
            weights[k] *= quick_exp(fits[k] - best_fit);
        for (const float weight : weights)
            total += weight;
        const auto before = tracks_;
        for (int state = 0; state < states; ++state) {
            const int high = state & 1, parity = state >> 2 ^ high;
            const int one = (parity << 2 | (state >> 1 & 1)) * 2 + high, other = one + 4;
            const Track<Signal>& from = before[(weights[other] > weights[one] ? other : one) / 2];
            const std::uint8_t symbols = from.symbols << 1 | high;
            tracks_[state] = {step.next(from.state, symbols), symbols};
            weights_[state] = (weights[one] + weights[other]) * (1 / total);
        }
        return best_fit + std::log(total);
    }

private:
    static constexpr int states = 8;
    std::array<Track<Signal>, states> tracks_;
    std::array<float, states> weights_{};
};

/// How badly the symbols fit where they fit worst, after their preamble and before step `end`: the
/// log of random symbols' likelihood over theirs, in the stretch where that is greatest.
template <class Signal>
float misfit(Signal& signal, const Symbols& symbols, int end)
{
    auto own = Track<Signal>::along(signal, symbols, preamble_bits - 1);
    RandomSymbols<Signal> random(own);
    float rise = 0, most = 0;
    for (int t = preamble_bits - 1; t < end; ++t) {
        const auto& step = signal.step(t);
        const float gain = random.add(step) - own.add(step, symbols[t + 1] > 0);
        if (!std::isfinite(gain))
            return INFINITY;
        rise = std::max(0.0f, rise + gain);
        most = std::max(most, rise);
    }
    return most;
}

} // namespace gr::sparseais::ais::memory
