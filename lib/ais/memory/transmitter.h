// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

#include <array>

namespace gr::sparseais::ais::memory {

/// A quantity that each burst shows anew: its mean, and how far one burst strays from that.
struct Trait {
    float mean = 0, variance = 0;
    int count = 0;
    /// Bursts in a row that were too far off to count.
    int strays = 0;

    /// `usual_variance` stands in until bursts have shown their own.
    void start(float value, float usual_variance) { *this = {value, usual_variance, 1, 0}; }
    void add(float value);
    /// Of the next burst's value about `mean`.
    float spread() const { return variance * (1 + 1.0f / count); }
};

/// The gains per bit among which the carrier's tracker chooses.
constexpr std::array<float, 5> tracker_gains{1 / 64.f, 1 / 32.f, 1 / 16.f, 1 / 8.f, 1 / 4.f};

/// What sets one ship's bursts apart, whatever they say.
struct Transmitter {
    /// In slots, after the grid.
    Trait lateness;
    /// Without the tuner's error. It has no count until a burst has come with samples.
    Trait carrier_hz;
    float h = nominal_h, bt = nominal_bt;
    /// Of its latest bursts, per antenna. No decision rests on it, since a fade can be any depth.
    float snr_db = 0;
    int first_training_bit = 0;
    /// How far its phase and level run away from a tracker of each gain, as a mean square.
    std::array<float, tracker_gains.size()> tracking_error{};
    /// The sum of the weights of the bursts that gave the modulation and the tracking errors.
    float evidence = 0;

    /// Learns all but the lateness and the carrier, which depend on the station.
    void learn_modulation(const Burst& burst);
    /// The tracker's gain that loses least, for this N0/Eb and this doubt about the carrier.
    float best_tracker_gain(float noise, float carrier_sigma_hz) const;
};

} // namespace gr::sparseais::ais::memory
