// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/air.h"

namespace gr::sparseais::ais {

constexpr int samples_per_bit = 4;
constexpr double burst_rate = samples_per_bit * bit_rate;
constexpr int in_samples(int bits) { return bits * samples_per_bit; }
/// A burst's samples start this many bits before its first training bit...
constexpr int lead_bits = 12;
/// ...and end this many after its closing flag.
constexpr int tail_bits = 8;

/// One transmission as it was heard: the thing that travels between the blocks.
struct Burst {
    char channel = 'A';
    /// Start of the first training bit, in seconds from the stream's first sample.
    double toa_s = 0;
    /// The same moment as Unix time, or 0 where the stream has no clock.
    double unix_time = 0;
    /// The carrier, from the channel's nominal frequency. It includes the tuner's error.
    double freq_offset_hz = 0;
    /// Eb/N0 per antenna.
    float snr_db = 0;
    /// Noise variance per sample and antenna, were its density flat over all of `burst_rate`.
    float noise_power = 0;
    float h = nominal_h;
    float bt = nominal_bt;
    /// Another burst overlaps this one. Those that were decoded are subtracted from `samples`.
    bool collided = false;

    int antennas = 1;
    /// At `burst_rate`, one whole antenna after another, with `freq_offset_hz` removed.
    /// Sample `lead_bits * samples_per_bit` lies at `toa_s`.
    Samples samples;

    /// Empty unless the CRC held.
    Payload payload;
    /// What was sent, from the first training bit to the end of the closing flag. Empty like
    /// `payload`.
    Symbols symbols;
    /// Complex amplitude per antenna, fitted against the rebuilt waveform. Empty like `payload`.
    Samples response;
    /// Variance of each entry of `response`, from the residual of that fit.
    float response_variance = 0;

    bool crc_ok() const { return !payload.empty(); }
    std::size_t length() const { return samples.size() / antennas; }
};

} // namespace gr::sparseais::ais
