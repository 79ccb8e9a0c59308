// SPDX-License-Identifier: GPL-3.0-or-later
// What the GMSK source is told to send, and what it says that it sent.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gr::sparseais {

/// One burst on the air. Bearings are in degrees clockwise from true north, seen from the station.
struct Transmission {
    std::vector<std::uint8_t> payload;
    char channel = 'A';
    /// Start of the first training bit, in seconds from the first sample.
    double toa_s = 0.05;
    double ebn0_db = 20;
    /// From the channel's nominal frequency, with the tuner's error.
    double freq_offset_hz = 0;
    double h = 0.5;
    double bt = 0.4;
    double clock_ppm = 0;
    /// The carrier's phase as the transmitter keys up.
    double phase_rad = 0;
    /// The first line level, +1 or -1.
    int polarity = 1;
    int first_training_bit = 0;
    double bearing_deg = 0;
    double range_m = 0;
    /// Where the sender's messages put it.
    double claimed_bearing_deg = 0;
    bool liar = false;
    /// Shares its slot with another.
    bool collided = false;
};

/// A `spread` is the most by which a ship differs, either way; ships are drawn evenly within it.
struct Scene {
    double sample_rate = 96e3;
    double center_freq = 162e6;
    /// No burst is cut off by the end. 0 is endless, or ends after the last of the `messages` or
    /// the `script`.
    double seconds = 0;
    std::uint64_t seed = 1;
    /// "A", "B" or "AB". Empty takes those inside the band.
    std::string channels;

    /// The chance that a free slot starts a burst.
    double load = 0.5;
    /// 0 makes every burst a new ship's.
    int ships = 30;
    /// Of 1 to 5, 8, 18, 21 and 24. Empty lets each ship send what its kind sends.
    std::vector<int> message_types;

    struct Message {
        std::vector<std::uint8_t> payload;
        /// 0, or one that the scene lacks, takes whichever is free.
        char channel = 0;
    };
    /// Sent in order, in place of the ships' own messages.
    std::vector<Message> messages;
    /// Starts the `messages` again after the last.
    bool repeat = false;
    /// Sent exactly as given, in place of any other traffic.
    std::vector<Transmission> script;

    /// Per antenna, for the furthest ships. The nearest are `ebn0_span_db` stronger.
    double ebn0_db = 20;
    double ebn0_span_db = 0;
    bool noise = true;

    double h = 0.5;
    double h_spread = 0;
    double bt = 0.4;
    double bt_spread = 0;
    double carrier_spread_hz = 0;
    double clock_spread_ppm = 0;
    /// Added to every carrier.
    double tuner_error_hz = 0;
    /// Amplitude of a second ray, whose Doppler shift is up to 5 Hz.
    double fading = 0;
    /// RMS of a phase error that turns within some 20 bits.
    double wander_rad = 0;

    /// The share of used slots that hold `collision_depth` bursts.
    double collisions = 0;
    int collision_depth = 2;
    /// How much weaker each further burst is. Unset, each ship keeps its own level.
    std::optional<double> collision_db;
    /// The most by which a further burst starts late.
    double collision_offset_bits = 0;

    /// Metres east and north of the station.
    std::vector<std::array<double, 2>> antennas = {{0, 0}};
    /// Spreads of the antennas' gains and phases.
    double gain_error_db = 0;
    double phase_error_deg = 0;
    double latitude = 54.5;
    double longitude = 6.5;
    /// Ships stay between these bearings.
    std::array<double, 2> sector_deg = {0, 360};
    /// The share of ships that claim a position 20 to 60 degrees from their own.
    double liars = 0;
};

} // namespace gr::sparseais
