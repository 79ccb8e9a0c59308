// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/window_fit.h"

#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {
namespace {

// Measured noise and noise floor agree to about a decibel.
constexpr float noise_tolerance = 1.25f;
// Another burst comes and goes, and makes errors in clusters that look surer than those of noise.
// Counted this many times, it gives no more false messages than noise does.
constexpr float interference_weight = 3;

} // namespace

void WindowFit::run(BurstWindow& window, const Symbols& symbols, const Shape& start, int rounds,
                    const NoiseLevels& noise)
{
    fit_.run(window.through(symbols.size()), symbols, start, rounds);
    const float energy = square(window.amplitude() * fit_.amplitude()) * samples_per_bit;
    noise_ = std::max(fit_.noise(), noise.assumed / noise_tolerance / energy);
    floor_ = noise.floor / energy;
}

float WindowFit::trusted_snr() const
{
    const float interference = floor_ > 0 ? std::max(0.0f, noise_ - noise_tolerance * floor_) : 0;
    return 1 / (noise_ + interference_weight * interference);
}

void WindowFit::describe(const BurstWindow& window, FittedBurst& burst) const
{
    const Shape& shape = fit_.shape();
    burst.first = window.first();
    const double delay = shape.delay - shape.stretch * fit_.bits() / 2;
    burst.at = window.first() + delay * samples_per_bit;
    burst.carrier = window.carrier() + shape.carrier / samples_per_bit;
    burst.h = shape.h;
    burst.bt = shape.bt;
    burst.amplitude = window.amplitude() * fit_.amplitude();
    burst.noise = noise_;
    const int count = in_samples(fit_.bits());
    const Output waveform = burst.waveform.resize(count);
    fit_.rebuild(waveform);
    rotate(waveform, count, 0, window.carrier(), waveform, window.amplitude());
}

FittedBurst WindowFit::burst(const BurstWindow& window, Symbols symbols, Payload payload) const
{
    FittedBurst made;
    made.payload = std::move(payload);
    made.symbols = std::move(symbols);
    describe(window, made);
    return made;
}

} // namespace gr::sparseais::ais
