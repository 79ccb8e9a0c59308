// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"
#include "dsp/planar.h"

#include <memory>

namespace gr::sparseais::ais {

/// Weights that add the antennas into one stream: the sum of weights[a] times antenna a. Unit norm.
using Weights = Samples;

/// The least-squares gain of `waveform` on each antenna, from sample `first` on.
Samples gains_of(const std::vector<Input>& antennas, int first, const Planar& waveform);
/// Maximum-ratio weights, which give back the waveform of a burst with these gains.
Weights matched_to(const Samples& gains);

/// The antennas added into one stream.
class Beam {
public:
    /// Samples before the antennas' first that it covers too.
    static constexpr int before = in_samples(40);

    /// Valid until the next call. One antenna is its own beam.
    Input form(const std::vector<Input>& antennas, const Weights& weights, int count);

private:
    std::vector<Input> earlier_;
    Planar combined_;
};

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
    /// The constant modulus algorithm: moves a beam that hears a mixture until it hears one burst.
    Weights constant_modulus(const Weights& beam);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace gr::sparseais::ais
