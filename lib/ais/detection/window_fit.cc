// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/window_fit.h"

#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {

void WindowFit::run(BurstWindow& window, const Symbols& symbols, const Shape& start, int rounds,
                    const NoiseLevels& noise)
{
    fit_.run(window.through(symbols.size()), symbols, start, rounds);
    const float amplitude = window.amplitude() * fit_.amplitude();
    noise_ = std::max(fit_.noise(), noise.least_for(amplitude));
    trusted_snr_ = noise.trusted_snr(noise_, amplitude);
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
