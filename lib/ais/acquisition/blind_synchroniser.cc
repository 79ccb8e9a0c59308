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
constexpr float noise = 0.25f;

} // namespace

BlindSynchroniser::BlindSynchroniser() : trellis_(Viterbi::make()) {}

void BlindSynchroniser::follow(const Lock& lock, Complex phase, const Tracking& tracking, int steps)
{
    trellis_->start({symbols_.front()}, lock.shape, phase, tracking);
    trellis_->advance(reversed_.data() + lock.offset, steps);
}

/// Leaves the symbols, and the fit to their data part, in place.
BlindSynchroniser::Lock BlindSynchroniser::refine(Lock lock)
{
    symbols_ = {1};
    Complex phase = 1;
    for (const Tracking& tracking :
         {Tracking{noise, 2e-3f, 0, 1, 2e-3f, 0.01f}, Tracking{noise, 3e-4f, 0, 1, 1e-4f, 3e-3f}}) {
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
    const float level = 0.9f * std::sqrt(std::abs(correlate(data + 1, data, length)) / length);
    if (!(level > 1e-15f))
        return {};
    reverse(guess + last, count, reversed_.resize(count));
    normalise(reversed_.data(), count, 0, carrier, level, reversed_.data());

    const int probe_steps = 100;
    std::vector<Lock> locks;
    symbols_ = {1};
    for (int offset = 0; offset < samples_per_bit; ++offset)
        for (int hz = -600; hz <= 600; hz += 200) {
            Lock lock{offset, {}, 0};
            lock.shape.carrier = hz / bit_rate;
            follow(lock, 1, {noise, 2e-3f, 0, 1, 4e-3f, 0.01f}, probe_steps);
            lock.score = trellis_->best_metric(probe_steps - 1) - trellis_->best_metric(8);
            lock.shape = trellis_->shape_at(probe_steps - 1);
            locks.push_back(lock);
        }
    std::sort(locks.begin(), locks.end(), [](auto& a, auto& b) { return a.score > b.score; });

    Sync best;
    float best_score = 0;
    for (int k = 0; k < 3; ++k) {
        const Lock lock = refine(locks[k]);
        const PreambleMatch match =
            match_preamble({symbols_.rbegin() + 1, symbols_.rend()}, 2 * reach_bits);
        const int flag_step = all_steps - match.start - preamble_bits;
        const float score = lock.score - 0.02f * match.faults;
        if (match.faults > 6 || score < best_score)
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
        if (match.faults < 2 && fit_.noise() < 0.3f)
            break;
    }
    return best;
}

} // namespace gr::sparseais::ais
