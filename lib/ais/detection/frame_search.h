// SPDX-License-Identifier: GPL-3.0-or-later
// Where a frame ends in a trellis, and how far its best path can be trusted.
#pragma once

#include "ais/detection/burst_window.h"
#include "ais/detection/list_viterbi.h"

namespace gr::sparseais::ais {

struct BestPath {
    Symbols symbols;
    /// If its CRC held.
    std::optional<Payload> payload;
    /// As Detection::need.
    int need = 0;
};

/// Runs a started trellis on, a slot at a time, until the CRC holds or the burst is over.
BestPath follow_frame(Viterbi& trellis, BurstWindow& window);

/// The step at which the burst has ended: the metric's peak, once it has fallen well below that.
std::optional<int> faded_at(const Viterbi& trellis);

/// Whether so few paths come near the first `count` of `symbols` that there is no need to weigh
/// them all. `snr` turns the trellis's metrics into log-likelihoods.
bool is_sure(const Viterbi& trellis, const Symbols& symbols, int count, float snr);

} // namespace gr::sparseais::ais
