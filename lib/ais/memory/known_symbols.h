// SPDX-License-Identifier: GPL-3.0-or-later
// Synchronisation on symbols that are known beforehand.
#pragma once

#include "ais/burst.h"
#include "dsp/planar.h"

namespace gr::sparseais::ais::memory {

/// Where a burst is thought to lie, with standard deviations.
struct Whereabouts {
    /// The start of the first training bit, in samples.
    double at, at_sigma;
    /// In turns per sample.
    double carrier, carrier_sigma;
};

struct Match {
    /// Its deviations are those that are left after the match.
    Whereabouts where{};
    /// -1 if the symbols are inverted.
    int polarity = 1;
    float amplitude = 0;
    /// The log of the likelihood ratio against noise, less the penalty for lying off the guess.
    float score = -INFINITY;
};

/// Correlates coherently with a known waveform of either polarity, within two bits and three
/// deviations of the carrier, and takes the peak of likelihood times prior.
class KnownSymbols {
public:
    /// Samples that it reads before the guess, and after the symbols.
    static constexpr int reach = lanes;
    static constexpr int segment_bits = 8, most_segments = 64, most_carriers = 13;

    /// Only whole segments of the symbols count.
    void set(const Symbols& symbols, float h, float bt);
    int length() const { return in_samples(segment_bits) * segments_; }
    /// `noise` is as Burst::noise_power.
    Match find(Input stream, const Whereabouts& guess, float noise);
    /// The complex amplitude of a match in another stream.
    Complex gain_in(Input stream, const Match& match);

private:
    Samples clean_;
    int segments_ = 0;
    Planar centred_;
};

/// A decoded burst's complex gain at each bit, with antennas combined, scaled to about 1.
Samples strip_modulation(const Burst& burst, float h, float bt);

} // namespace gr::sparseais::ais::memory
