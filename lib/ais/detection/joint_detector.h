// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/burst_fitter.h"
#include "ais/detection/joint_viterbi.h"

namespace gr::sparseais::ais {

/// Joint detection of two bursts that are too close in level for either to decode alone.
class JointDetector {
public:
    using Pair = std::array<FittedBurst, 2>;

    /// It reads up to twice this many samples before the earlier burst.
    static constexpr int before = 20 * samples_per_bit;

    /// `pair` holds failed fits of both, with positions that count from `stream`, which holds
    /// both bursts. Alternates between detecting them jointly and fitting each. Gives the first
    /// whose CRC holds.
    std::optional<FittedBurst> detect(Input stream, int available, const NoiseLevels& noise,
                                      Pair pair);

private:
    Output without(Input stream, const FittedBurst& burst);
    std::optional<int> clearest_place(Input stream, const Pair& pair);
    void run_from(Input stream, int anchor, Pair& pair);

    int begin_ = 0, end_ = 0;
    Planar rest_;
    JointViterbi trellis_;
    BurstFitter fitter_;
};

} // namespace gr::sparseais::ais
