// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/demodulator.h"
#include "ais/detection/joint_trellis.h"

namespace gr::sparseais::ais {

/// Reads two bursts that are too close in level for either to be read alone.
class PairReader {
public:
    using Pair = std::array<Reading, 2>;

    /// It reads up to twice this many samples before the earlier burst.
    static constexpr int before = 20 * samples_per_bit;

    /// `pair` holds failed readings of both, with positions that count from `stream`, which holds
    /// both bursts. Alternates between detecting them jointly and fitting each. Gives the first
    /// whose CRC holds.
    std::optional<Reading> read(Input stream, int available, Pair pair, Demodulator& demodulator);

private:
    Output without(Input stream, const Reading& reading);
    std::optional<int> clearest_place(Input stream, const Pair& pair);
    void detect(Input stream, int anchor, float agility, Pair& pair);

    int begin_ = 0, end_ = 0;
    Planar rest_;
    JointTrellis trellis_;
};

} // namespace gr::sparseais::ais
