// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/detector.h"
#include "ais/detection/waveform_fit.h"

namespace gr::sparseais::ais {

/// Whether a delayed or advanced copy of a burst's fitted waveform explains enough of what the fit
/// has left.
bool shows_echo(Input at_first, const NoiseLevels& noise, const FittedBurst& burst);

/// Channel estimation: fits a burst of known symbols as two paths, each with a delay and a gain.
class EchoFit {
public:
    /// It reads this many samples either side of the burst.
    static constexpr int reach = 2 * lanes;

    /// One round, from the burst's own shape and echo, if it has one. Moves it to the first path.
    /// Returns the share of what one path leaves unexplained that the second explains.
    float run(Input at_first, const NoiseLevels& noise, FittedBurst& burst);

    /// The phase of the first path's first sample, in a BurstWindow on the burst.
    Complex starting_phase() const { return starting_phase_; }

private:
    struct Paths {
        /// In samples from the single path's waveform.
        float delays[2], first_sigma;
        Complex gains[2];
    };
    Input without_echo(Input heard, const FittedBurst& burst);
    Paths find_paths(Input heard, Input single, int count, float noise);

    WaveformFit fit_;
    Planar heard_, clean_, both_, single_, delayed_;
    Complex starting_phase_;
};

} // namespace gr::sparseais::ais
