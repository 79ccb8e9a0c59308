// SPDX-License-Identifier: GPL-3.0-or-later
// Signals by the textbook, in double precision, that share no code with the kernels.
#pragma once

#include "ais/burst.h"
#include "dsp/planar.h"

#include <random>

namespace gr::sparseais::ais::reference {

using Engine = std::mt19937;

/// A burst at `burst_rate`. Its carrier is on from `ramp_bits` before the symbols to their end.
struct Sent {
    Symbols symbols;
    /// The first symbol's start, in samples.
    double at = 0;
    double h = nominal_h, bt = nominal_bt;
    /// In turns per sample.
    double carrier = 0;
    /// At `at`, were the phase's turns sharp.
    std::complex<double> gain = 1;
    /// How much longer each bit is than it should be.
    double stretch = 0;

    std::complex<double> value(double sample) const;
};

Planar silence(int count);
void add_burst(Planar& samples, const Sent& sent);
void add_tone(Planar& samples, double turns_per_sample, std::complex<double> gain);
void add_noise(Planar& samples, double variance, Engine& engine);
/// Per sample, for a burst of amplitude 1.
double noise_variance(double ebn0_db);

Symbols random_symbols(int count, Engine& engine);
/// A legal message of type 1, with all that is free drawn at random.
Payload random_report(Engine& engine);
double uniform(double low, double high, Engine& engine);

double mean_power(Input samples, int count);
double mean_square_difference(Input a, Input b, int count);
double to_db(double power);
/// The chance that a standard normal variable exceeds `x`.
double q_function(double x);

} // namespace gr::sparseais::ais::reference
