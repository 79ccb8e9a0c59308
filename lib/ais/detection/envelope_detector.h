// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/list_viterbi.h"
#include "ais/detection/window_fit.h"

namespace gr::sparseais::ais {

/// Detects a burst under FM voice, a pager, a wobbling spur or anything else of constant envelope.
/// With the right symbols subtracted, what is left lies on a circle.
class EnvelopeDetector {
public:
    /// Gives a burst only if it decodes.
    Detection detect(Candidate candidate);

private:
    /// Fits with the interferer taken out, and learns its amplitude. Returns the variance of what
    /// is left around the circle.
    float fit(const Symbols& symbols, Shape& shape, float& interferer);

    BurstWindow window_;
    WaveformFit fit_;
    WindowFit final_fit_;
    std::unique_ptr<Viterbi> trellis_ = Viterbi::make();
    ListViterbi list_;
    Planar cleaned_, weighted_;
};

/// Brings out the preamble of a burst under a stronger interferer of this amplitude: it weighs each
/// sample by how far its power strays from the interferer's. `count` is a multiple of `lanes`.
void weigh_by_envelope(Input in, int count, float interferer, float burst_power, Output out);

} // namespace gr::sparseais::ais
