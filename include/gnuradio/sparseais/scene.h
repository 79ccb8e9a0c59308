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
    /// Within the minute's frame, 0 to 2249. Random traffic keeps no frame.
    std::optional<int> slot;
    /// One of its ship's `introductions`.
    bool introduction = false;
    /// A second path: its amplitude over the first's, its delay, and its phase against the first's
    /// at the carrier. `toa_s` and `ebn0_db` are the first path's.
    double echo = 0;
    double echo_delay_us = 0;
    double echo_phase_deg = 0;
};

/// A foreign signal of constant envelope.
struct Interferer {
    /// "carrier", "voice" (FM) or "pager" (two-level FSK).
    std::string kind = "carrier";
    /// That of a ship with the same power.
    double ebn0_db = 15;
    /// An independent one stands beside each of these. Empty takes all of the scene's.
    std::string channels;
    /// From the channel's nominal frequency.
    double offset_hz = 0;
    /// The peak. Unset, a carrier has none, voice 5 kHz and a pager 4.5 kHz.
    std::optional<double> deviation_hz;
    /// A second's wobbles of a carrier (unset, 1), syllables of voice (4; 0 never pauses), or bits
    /// of a pager (1,200).
    std::optional<double> rate_hz;
    /// It is keyed for `on_s`, then silent for `off_s`, and so on.
    double on_s = 1;
    double off_s = 0;
};

/// A `spread` is the most by which a ship differs, either way; ships are drawn evenly within it.
struct Scene {
    double sample_rate = 96e3;
    double center_freq = 162e6;
    /// No burst is cut off by the end. 0 is endless, or ends after the last of the `messages` or
    /// the `script`.
    double seconds = 0;
    std::uint64_t seed = 1;
    /// Any of the letters A to D. Empty takes those inside the band.
    std::string channels;

    /// "random" fills slots by `load`, and its communication states mean nothing. "standard" sends
    /// at the standard's rates by SOTDMA, ITDMA and CSTDMA, and what it announces comes true.
    std::string schedule = "random";
    /// The chance that a free slot starts a burst.
    double load = 0.5;
    /// 0 makes every burst a new ship's.
    int ships = 30;
    /// Of 1 to 5, 8, 18, 21, 24 and 27. Empty lets each ship send what its kind sends.
    std::vector<int> message_types;

    struct Message {
        std::vector<std::uint8_t> payload;
        /// Without a `slot`, 0 or one that the scene lacks takes whichever is free.
        char channel = 0;
        /// Counted from the start of a UTC minute. All messages have one, or none has.
        std::optional<std::int64_t> slot = {};
    };
    /// Sent in their slots, or else in order by `load`, in place of the ships' own messages.
    std::vector<Message> messages;
    /// Starts the `messages` again after the last.
    bool repeat = false;
    /// Sent exactly as given, in place of any other traffic.
    std::vector<Transmission> script;

    /// Per antenna, for the furthest ships. The nearest are `ebn0_span_db` stronger.
    double ebn0_db = 20;
    double ebn0_span_db = 0;
    bool noise = true;
    /// RMS of each ship's level, which changes within about a minute.
    double slow_fading_db = 0;
    /// Each ship's first so many positions arrive at `introduction_db` at least.
    int introductions = 0;
    double introduction_db = 15;

    double h = 0.5;
    double h_spread = 0;
    double bt = 0.4;
    double bt_spread = 0;
    double carrier_spread_hz = 0;
    double clock_spread_ppm = 0;
    /// Added to every carrier.
    double tuner_error_hz = 0;
    /// How fast the station's sample clock runs, against the slots and the bits.
    double sample_clock_ppm = 0;
    /// Amplitude of a second ray, whose Doppler shift is up to 5 Hz.
    double fading = 0;
    /// RMS of a phase error that turns within some 20 bits.
    double wander_rad = 0;
    /// The greatest Doppler shift of Rayleigh fading. 0 is no such fading.
    double rayleigh_hz = 0;
    /// Amplitude of a second path. Each ship's has one delay, within this range.
    double echo = 0;
    std::array<double, 2> echo_delay_us = {20, 100};
    /// Unset, it differs from burst to burst.
    std::optional<double> echo_phase_deg;

    std::vector<Interferer> interferers;
    /// The station's gain falls by this much and comes back, at random times.
    double gain_step_db = 0;
    double gain_steps_per_s = 10;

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
    /// The share of ships whose messages break the standard, as some real ships' do.
    double odd_ships = 0;
};

} // namespace gr::sparseais
