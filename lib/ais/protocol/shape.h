// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"

namespace gr::sparseais::ais {

/// The modulation indices that a fit may reach: three times as far off as any real ship at hand.
constexpr float least_h = 0.35f, most_h = 0.65f;
/// Where the mean of a bit's four samples lies, in bits.
constexpr float middle_of_bit = 0.375f;

/// What sets one transmitter's waveform apart, besides its symbols and its slow gain.
struct Shape {
    float h = nominal_h;
    float bt = nominal_bt;
    /// Bits from the first sample to the first symbol, were the bit clock exact.
    float delay = 0;
    /// How much later each bit comes than the one before should make it, in bits. The middle of
    /// the burst keeps its place.
    float stretch = 0;
    /// What is left of the carrier, in turns per bit.
    float carrier = 0;
};

/// 156 us: as much as the four symbols of a Viterbi state can cover.
constexpr float longest_echo_bits = 1.5f;

/// A second path, beside the first.
struct Echo {
    float delay_bits;
    Complex gain;
};

} // namespace gr::sparseais::ais
