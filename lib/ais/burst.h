// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"

#include <cmath>
#include <limits>

namespace gr::sparseais::ais {

constexpr int samples_per_bit = 4;
constexpr double burst_rate = samples_per_bit * bit_rate;
constexpr int in_samples(int bits) { return bits * samples_per_bit; }
/// A burst's samples start this many bits before its first training bit...
constexpr int lead_bits = 12;
/// ...and end this many after its closing flag.
constexpr int tail_bits = 8;

/// A measurement that was not made, as for a message from a log or from audio.
constexpr float unmeasured = std::numeric_limits<float>::quiet_NaN();
constexpr int unknown_slot = -1;

/// One transmission as it was heard: the thing that travels between the blocks.
struct Burst {
    char channel = 'A';
    /// Who heard it. Empty if the station has no name.
    std::string station;
    /// Start of the first training bit: the samples since the stream's first, lost ones included,
    /// over the sample rate. No clock moves it.
    double toa_s = 0;
    /// The standard error of that arrival.
    float toa_sigma_s = unmeasured;
    /// The input's own sample at that moment: the place in the recording. Negative if unknown.
    std::int64_t sample = -1;
    /// The same moment as Unix time, or 0 where the stream has no clock...
    std::int64_t unix_ns = 0;
    /// ...and how far that clock may be from UTC.
    float clock_sigma_s = unmeasured;
    /// Within the minute's frame, 0 to 2249.
    int slot = unknown_slot;
    /// The carrier, from the channel's nominal frequency. It includes the tuner's error.
    double freq_offset_hz = 0;
    /// Eb/N0 per antenna.
    float snr_db = 0;
    /// Its power per antenna, against that of a sample of size 1.
    float level_dbfs = unmeasured;
    /// Noise variance per sample and antenna, were its density flat over all of `burst_rate`.
    float noise_power = 0;
    float h = nominal_h;
    float bt = nominal_bt;
    /// It took the ship memory to decode it.
    bool aided = false;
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

    /// In seconds, which a double holds only in steps of 238 ns.
    double unix_time() const { return unix_ns / 1'000'000'000 + unix_ns % 1'000'000'000 / 1e9; }
    /// A time that 64 bits of nanoseconds cannot hold counts as none.
    void set_unix_time(double seconds)
    {
        const double whole = std::floor(seconds);
        unix_ns = std::abs(seconds) < 9e9 ? static_cast<std::int64_t>(whole) * 1'000'000'000 +
                                                std::llround((seconds - whole) * 1e9)
                                          : 0;
    }
    /// Moves all of its times but `sample`.
    void delay(double seconds)
    {
        toa_s += seconds;
        unix_ns += unix_ns ? std::llround(seconds * 1e9) : 0;
    }
};

/// A burst without samples or measurements.
inline Burst bare_message(Payload payload, char channel)
{
    Burst burst;
    burst.channel = channel;
    burst.payload = std::move(payload);
    burst.freq_offset_hz = burst.snr_db = burst.noise_power = burst.h = burst.bt = unmeasured;
    return burst;
}

} // namespace gr::sparseais::ais
