// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/acquisition/blind_synchroniser.h"

#include "ais/acquisition/preamble_match.h"
#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {
namespace {

// Locking starts here, inside all but the shortest messages, and runs backwards.
constexpr int last_bit = 200;
constexpr int data_steps = last_bit - preamble_bits - BlindSynchroniser::reach_bits / 2;
constexpr int all_steps = last_bit + BlindSynchroniser::reach_bits;

// Another burst is taken for noise at 6 dB. The trackers run from loose, for probing, to tight.
constexpr float noise = 0.25f;
constexpr Tracking probing{noise, 2e-3f, 0, 1, 4e-3f, 0.01f};
constexpr Tracking refining[] = {{noise, 2e-3f, 0, 1, 2e-3f, 0.01f},
                                 {noise, 3e-4f, 0, 1, 1e-4f, 3e-3f}};

// The mean frequency lies within this of the stronger burst's carrier, and a probe pulls in from
// half a step.
constexpr int carrier_reach_hz = 600, carrier_step_hz = 200;
// Each heat runs the best few locks for so many steps, of which the first only settle the phase.
struct Heat {
    int steps;
    std::size_t survivors;
};
constexpr Heat heats[] = {{64, 8}, {110, 3}};
constexpr int settling_steps = 8;

// A lock's score is its amplitude, less this for each fault in its preamble.
constexpr float fault_cost = 0.02f, most_faults = 6;
// A lock this good needs no rival: faults, and N0/Eb.
constexpr float few_faults = 2, little_noise = 0.3f;
// The mean step between neighbouring samples overstates the stronger of two bursts.
constexpr float stronger_share = 0.9f;

} // namespace

BlindSynchroniser::BlindSynchroniser() : trellis_(Viterbi::make()) {}

void BlindSynchroniser::follow(const Lock& lock, Complex phase, const Tracking& tracking, int steps)
{
    trellis_->start({symbols_.front()}, lock.shape, phase, tracking);
    trellis_->advance(reversed_.data() + lock.offset, steps);
}

/// Tries each timing and carrier, and gives the best.
std::vector<BlindSynchroniser::Lock> BlindSynchroniser::probe()
{
    std::vector<Lock> locks;
    for (int offset = 0; offset < samples_per_bit; ++offset)
        for (int hz = -carrier_reach_hz; hz <= carrier_reach_hz; hz += carrier_step_hz) {
            locks.push_back({offset, {}, 0});
            locks.back().shape.carrier = hz / bit_rate;
        }
    symbols_ = {1};
    for (const auto [steps, survivors] : heats) {
        for (Lock& lock : locks) {
            follow(lock, 1, probing, steps);
            lock.score = trellis_->best_metric(steps - 1) - trellis_->best_metric(settling_steps);
            lock.shape.carrier = trellis_->shape_at(steps - 1).carrier;
        }
        std::sort(locks.begin(), locks.end(), [](auto& a, auto& b) { return a.score > b.score; });
        locks.resize(survivors);
    }
    return locks;
}

/// Leaves the symbols, and the fit to their data part, in place.
BlindSynchroniser::Lock BlindSynchroniser::refine(Lock lock)
{
    symbols_ = {1};
    Complex phase = 1;
    for (const Tracking& tracking : refining) {
        follow(lock, phase, tracking, all_steps);
        trellis_->trace(all_steps - 1, trellis_->best_state(all_steps - 1), symbols_);
        fit_.run(reversed_.data() + lock.offset, {symbols_.begin(), symbols_.begin() + data_steps},
                 trellis_->shape_at(data_steps), 2);
        lock.shape = fit_.shape();
        lock.shape.stretch = 0;
        phase = std::polar(1.0f, std::arg(fit_.gain(0)));
    }
    lock.score = fit_.amplitude();
    return lock;
}

Sync BlindSynchroniser::find(Input guess, double carrier)
{
    constexpr int count = (all_steps + 1) * samples_per_bit, last = last_bit * samples_per_bit;
    const Input data = guess + (last - data_steps * samples_per_bit);
    const int length = data_steps * samples_per_bit;
    // Neighbouring samples share their signal, but hardly their noise.
    const float level =
        stronger_share * std::sqrt(std::abs(correlate(data + 1, data, length)) / length);
    if (!(level > 1e-15f))
        return {};
    reverse(guess + last, count, reversed_.resize(count));
    normalise(reversed_.data(), count, 0, carrier, level, reversed_.data());

    Sync best;
    float best_score = 0;
    for (const Lock& rough : probe()) {
        const Lock lock = refine(rough);
        const PreambleMatch match =
            match_preamble({symbols_.rbegin() + 1, symbols_.rend()}, 2 * reach_bits);
        const int flag_step = all_steps - match.start - preamble_bits;
        const float score = lock.score - fault_cost * match.faults;
        if (match.faults > most_faults || score < best_score)
            continue;
        best_score = score;
        best.first_symbol = match.first_symbol;
        best.first_training_bit = match.first_training_bit;
        // Once more, as far as the flag, for the phase where the data begin.
        const Symbols preamble = preamble_symbols(best.first_symbol, best.first_training_bit);
        constexpr int flag_part = 4;
        symbols_.resize(flag_step);
        symbols_.insert(symbols_.end(), preamble.rbegin(), preamble.rbegin() + flag_part);
        fit_.run(reversed_.data() + lock.offset, symbols_, lock.shape, 0);
        fit_.rebuild(rebuilt_.resize(symbols_.size() * samples_per_bit));
        const int anchor = (flag_step + 2) * samples_per_bit;
        const Complex turn = std::polar<float>(1, 2 * pi * carrier * (anchor + lock.offset));
        best.blind = Sync::Blind{lock.shape.h, lock.shape.bt, last - lock.offset - anchor,
                                 std::conj(rebuilt_.data()[anchor] * turn)};
        best.at =
            last - lock.offset - (flag_step + preamble_bits + lock.shape.delay) * samples_per_bit;
        best.carrier = carrier + lock.shape.carrier / samples_per_bit;
        best.amplitude = level * fit_.amplitude();
        best.quality = 1 / (1 + 2 * fit_.noise());
        if (match.faults < few_faults && fit_.noise() < little_noise)
            break;
    }
    return best;
}

} // namespace gr::sparseais::ais
