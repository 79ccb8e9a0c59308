// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/transmitter.h"

#include "ais/memory/known_symbols.h"
#include "ais/protocol/frame.h"

#include <algorithm>
#include <cmath>

namespace gr::sparseais::ais::memory {
namespace {

/// Bursts over which a trait is averaged.
constexpr int trait_bursts = 6;
/// Above this Eb/N0, as a ratio, a burst shows its transmitter no better.
constexpr float ample_snr = 30;

using TrackingErrors = std::array<float, tracker_gains.size()>;

/// `gains` is the burst without its modulation, one value a bit, at about unit amplitude.
TrackingErrors tracking_errors(const Samples& gains, float noise)
{
    constexpr int settled_from = training_bits - 8, first_bit = preamble_bits;
    Complex start = 0;
    for (int bit = settled_from; bit < first_bit; ++bit)
        start += gains[bit] / float(first_bit - settled_from);
    std::array<Complex, tracker_gains.size()> tracks;
    tracks.fill(start);
    TrackingErrors errors{};
    for (std::size_t bit = first_bit; bit < gains.size(); ++bit)
        for (std::size_t k = 0; k < tracks.size(); ++k) {
            const Complex error = gains[bit] - tracks[k];
            errors[k] += std::norm(error);
            tracks[k] += tracker_gains[k] * error;
        }
    for (std::size_t k = 0; k < errors.size(); ++k)
        errors[k] = errors[k] / (gains.size() - first_bit) - noise * 2 / (2 - tracker_gains[k]);
    return errors;
}

} // namespace

void Trait::add(float value)
{
    const float error = value - mean;
    // The first variance counts for two bursts.
    variance +=
        (error * error * count / (count + 1) - variance) / std::min(count + 2, 2 * trait_bursts);
    count = std::min(count + 1, trait_bursts);
    mean += error / count;
    strays = 0;
}

void Transmitter::learn_modulation(const Burst& burst)
{
    snr_db = evidence > 0 ? (snr_db + burst.snr_db) / 2 : burst.snr_db;
    const float snr = std::pow(10.0f, burst.snr_db / 10) * (burst.collided ? 0.3f : 1);
    const float clarity = std::min(1.0f, snr / ample_snr), weight = clarity * clarity;
    // A burst that would hardly move the means is not worth the time.
    if (weight < 0.1f * evidence) {
        evidence *= 0.97f;
        return;
    }
    evidence += weight;
    const float share = weight / evidence;
    h += share * (burst.h - h);
    bt += share * (burst.bt - bt);
    if (share > 0.3f)
        first_training_bit = burst.symbols[1] != burst.symbols[0];
    Samples gains = strip_modulation(burst, h, bt);
    const TrackingErrors errors = tracking_errors(gains, std::pow(10.0f, -burst.snr_db / 10));
    for (std::size_t k = 0; k < errors.size(); ++k)
        tracking_error[k] += share * (errors[k] - tracking_error[k]);
}

float Transmitter::best_tracker_gain(float noise, float carrier_sigma_hz) const
{
    const float turn = 2 * pi * carrier_sigma_hz / bit_rate;
    float best = 0, least = INFINITY;
    for (std::size_t k = 0; k < tracker_gains.size(); ++k) {
        const float gain = tracker_gains[k], lag = turn / gain;
        // Only the half of the tracker's noise that lies in the phase does harm.
        const float loss = tracking_error[k] + lag * lag + noise * gain / (2 - gain) / 2;
        if (loss < least)
            least = loss, best = gain;
    }
    return best;
}

} // namespace gr::sparseais::ais::memory
