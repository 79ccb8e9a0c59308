// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/burst_reader.h"

#include "ais/detection/edges.h"
#include "dsp/vector_ops.h"

#include <numeric>

namespace gr::sparseais::ais {
namespace {

// 60 ppm, a beacon's own error, and a margin.
constexpr double max_carrier = 12e3 / burst_rate;

constexpr int longest = Trellis::max_steps * samples_per_bit + Synchroniser::after;

/// The least-squares gain of `waveform` on each antenna.
Samples gains_of(const std::vector<Input>& antennas, int first, const Planar& waveform)
{
    const float energy = correlate(waveform.data(), waveform.data(), waveform.size()).real();
    Samples gains;
    for (const Input& antenna : antennas)
        gains.push_back(correlate(antenna + first, waveform.data(), waveform.size()) /
                        (energy + 1e-35f));
    return gains;
}

/// Weights that give back the waveform of a burst with these gains.
Weights matched_to(const Samples& gains)
{
    float energy = 1e-35f;
    for (const Complex gain : gains)
        energy += std::norm(gain);
    Weights weights;
    for (const Complex gain : gains)
        weights.push_back(std::conj(gain) / energy);
    return weights;
}

} // namespace

Sync BurstReader::synchronise(Input guess, const Trigger& trigger)
{
    const double steps = (trigger.rough_carrier - trigger.fine_carrier) / Trigger::alias_step;
    const double nearest = std::round(steps), next = nearest + (steps > nearest ? 1 : -1);
    Sync best;
    for (const double alias : {nearest, next}) {
        const double carrier = trigger.fine_carrier + alias * Trigger::alias_step;
        if (std::abs(carrier) > max_carrier || best.quality > 0.4f ||
            std::abs(alias - steps) > 0.85)
            continue;
        const Sync sync = synchroniser_.find(guess, carrier);
        if (sync.quality > best.quality)
            best = sync;
    }
    return best;
}

Input BurstReader::listen(const std::vector<Input>& antennas, const Weights& beam, int available)
{
    if (antennas.size() == 1)
        return antennas[0];
    earlier_.clear();
    for (const Input& antenna : antennas)
        earlier_.push_back(antenna + -before);
    const int count = before + std::min(available, longest);
    combine(earlier_, beam, count, combined_.resize(count));
    return combined_.data() + before;
}

Weights BurstReader::towards_preamble(const std::vector<Input>& antennas, const Trigger& trigger)
{
    Sync best;
    for (int k = 0; k < beamformer_.sources(); ++k) {
        const Input beam = listen(antennas, beamformer_.principal(k), Synchroniser::after);
        const Sync sync = synchronise(beam, trigger);
        if (sync.quality > best.quality)
            best = sync;
    }
    rotate(clean_preamble(best), preamble_samples, 0, best.carrier,
           preamble_.resize(preamble_samples));
    return beamformer_.towards(gains_of(antennas, std::lround(best.at), preamble_));
}

BurstReader::Result BurstReader::read(const std::vector<Input>& antennas, int available,
                                      const Trigger& trigger,
                                      const std::vector<float>& noise_powers, const Judge& judge,
                                      Reading& reading)
{
    const auto lock = [&](Input beam) {
        const Sync sync = synchronise(beam, trigger);
        return judge(sync) ? sync : Sync();
    };
    return read_beams(antennas, available, trigger, noise_powers, lock, reading);
}

BurstReader::Result BurstReader::dig(const std::vector<Input>& antennas, int available,
                                     const std::vector<float>& noise_powers, Reading& reading)
{
    const auto mean_carrier = [](const std::vector<Input>& streams) {
        Complex step = 0;
        for (const Input& stream : streams)
            step += correlate(stream + (preamble_samples + 1), stream + preamble_samples,
                              176 * samples_per_bit);
        return std::arg(step) / static_cast<float>(2 * pi);
    };
    const float carrier = mean_carrier(antennas);
    const auto lock = [&](Input beam) {
        const float own = mean_carrier({beam});
        return std::abs(own) < max_carrier ? blind_lock_.find(beam, own) : Sync();
    };
    return read_beams(antennas, available, {0, 0, carrier, carrier}, noise_powers, lock, reading);
}

BurstReader::Result BurstReader::read_beams(const std::vector<Input>& antennas, int available,
                                            const Trigger& trigger,
                                            const std::vector<float>& noise_powers,
                                            const Lock& lock, Reading& reading)
{
    Result outcome = Result::no_burst;
    const auto settles = [&](const Weights& weights) {
        const Input beam = listen(antennas, weights, available);
        const Sync sync = lock(beam);
        Reading next;
        const Result result =
            sync.quality > 0 ? demodulator_.read(beam, available, sync, next) : Result::no_burst;
        const bool better =
            outcome == Result::no_burst || next.decoded() || next.noise < reading.noise;
        if (result == Result::read && better)
            reading = std::move(next);
        if (result != Result::no_burst)
            outcome = result;
        return result == Result::more_samples || (result == Result::read && reading.decoded());
    };
    if (antennas.size() == 1) {
        settles({});
        reading.gains = {1};
        return outcome;
    }
    // The data of a one-slot burst, and little else.
    beamformer_.survey(antennas, 224 * samples_per_bit, noise_powers);
    if (beamformer_.sources() == 1) {
        settles(beamformer_.principal(0));
    } else {
        // Bursts in one slot have much the same preamble, so that alone cannot part them.
        const Weights trained = towards_preamble(antennas, trigger);
        const Weights pure = beamformer_.untangled(trained);
        settles(pure) || settles(trained) ||
            settles(beamformer_.untangled(beamformer_.apart_from(pure))) ||
            settles(beamformer_.principal(0));
    }
    if (outcome == Result::read)
        reading.gains = gains_of(antennas, reading.first, reading.waveform);
    return outcome;
}

std::optional<Reading> BurstReader::read_pair(const std::vector<Input>& antennas, int available,
                                              PairReader::Pair pair)
{
    // Two bursts that no beam could part come from one direction.
    const Weights weights = matched_to(pair[0].gains);
    const Input beam = listen(antennas, weights, available);
    for (Reading& reading : pair) {
        const Complex gain =
            std::inner_product(weights.begin(), weights.end(), reading.gains.begin(), Complex());
        rotate(reading.waveform.data(), reading.waveform.size(), std::arg(gain) / (2 * pi), 0,
               reading.waveform.data(), std::abs(gain));
        reading.ramp.resize(0);
        reading.tail.resize(0);
    }
    auto reading = pair_reader_.read(beam, std::min(available, longest), pair, demodulator_);
    if (reading && antennas.size() > 1)
        reading->gains = gains_of(antennas, reading->first, reading->waveform);
    return reading;
}

void BurstReader::refit(const std::vector<Input>& antennas, Reading& reading)
{
    const Input beam =
        listen(antennas, matched_to(reading.gains), reading.waveform.size() + before);
    demodulator_.refit(beam, reading);
    if (antennas.size() > 1)
        reading.gains = gains_of(antennas, 0, reading.waveform);
}

void BurstReader::add_edges(const std::vector<Input>& antennas, Reading& reading)
{
    const Input beam =
        listen(antennas, matched_to(reading.gains), reading.waveform.size() + before);
    fit_edges(beam, reading, demodulator_.idle_trellis());
}

} // namespace gr::sparseais::ais
