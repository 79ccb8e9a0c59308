// SPDX-License-Identifier: GPL-3.0-or-later
// The simulator's work per sample, with SIMD chosen at run time.
#pragma once

#include "simulation/random.h"

namespace gr::sparseais::ais {

/// Points per bit in an Envelope. Straight lines between them leave spurs under -75 dB.
constexpr int envelope_steps = 32;

/// A burst's amplitude and phase, from the moment at which it keys up.
struct Envelope {
    std::vector<float> level, phase_rad;
};

/// A value that rises by `step` each sample.
struct Ramp {
    double start, step;
};

/// Reads `envelope` at `points`, which must lie inside it, and puts it on a carrier whose phase is
/// `turns`.
void sample_envelope(const Envelope& envelope, Ramp points, Ramp turns, Complex* out, int count);

void add_scaled(const Complex* in, Complex gain, Complex* out, int count);

/// Complex Gaussian noise: draws `first` to `first + count` of `random`.
void write_noise(const Random& random, std::uint64_t first, float rms, Complex* out, int count);

} // namespace gr::sparseais::ais
