// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"
#include "dsp/planar.h"

#include <memory>

namespace gr::sparseais::ais {

/// Weights that add the antennas into one stream: the sum of weights[a] times antenna a. Unit norm.
using Weights = Samples;

void combine(const std::vector<Input>& antennas, const Weights& weights, int count, Output out);

/// Finds weights from the samples alone, so it needs neither geometry nor calibration.
class Beamformer {
public:
    Beamformer();
    ~Beamformer();

    /// Finds the directions that stand above the noise in `count` samples. `noise_powers` is per
    /// antenna, or empty if unknown.
    void survey(const std::vector<Input>& antennas, int count,
                const std::vector<float>& noise_powers);

    /// At least 1.
    int sources() const;
    /// Along the `k`th strongest direction: all that one source alone needs.
    Weights principal(int k) const;
    /// Hears the source that has this amplitude on each antenna, and rejects the others.
    Weights towards(const Samples& amplitudes) const;
    /// Among the sources, the strongest signal that has nothing in common with this beam's.
    Weights apart_from(const Weights& beam) const;
    /// Moves a beam that hears a mixture until it hears one constant envelope.
    Weights untangled(const Weights& beam);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace gr::sparseais::ais
