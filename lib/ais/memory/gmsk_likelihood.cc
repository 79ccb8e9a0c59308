// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/gmsk_likelihood.h"

namespace gr::sparseais::ais::memory {
namespace {

/// Transmitters are still settling as they start, by up to a radian.
constexpr int settling_bits = 16;
constexpr float settling_walk = 0.01f;

} // namespace

void GmskLikelihood::start(Input samples, float h, float bt, float delay_bits, const float* noise,
                           float walk)
{
    samples_ = samples;
    noise_ = noise;
    walk_ = walk;
    variance_ = 1;
    steps_.clear();
    const SampledPulse pulse(bt, delay_bits);
    // The other four patterns are these with their signs changed.
    for (int symbols = 0; symbols < 4; ++symbols)
        for (int k = 0; k < samples_per_bit; ++k) {
            const Complex wave =
                std::polar<float>(1.0f / samples_per_bit, pi * h * pulse.within_bit(symbols, k));
            wave_re_[k][7 - symbols] = wave_re_[k][symbols] = wave.real();
            wave_im_[k][7 - symbols] = -(wave_im_[k][symbols] = wave.imag());
        }
    turn_ = std::polar<float>(1, pi * h);
}

void GmskLikelihood::add_step()
{
    const int t = steps_.size();
    float re[8] = {}, im[8] = {};
    for (int k = 0; k < samples_per_bit; ++k) {
        const Complex sample = samples_[in_samples(t) + k];
        for (int symbols = 0; symbols < 8; ++symbols) {
            re[symbols] +=
                sample.real() * wave_re_[k][symbols] + sample.imag() * wave_im_[k][symbols];
            im[symbols] +=
                sample.imag() * wave_re_[k][symbols] - sample.real() * wave_im_[k][symbols];
        }
    }
    Step& step = steps_.emplace_back();
    const float noise = noise_[t], inverse = 1 / noise;
    for (int symbols = 0; symbols < 8; ++symbols) {
        step.matched_re[symbols] = re[symbols];
        step.matched_im[symbols] = im[symbols];
        step.against_noise[symbols] =
            (re[symbols] * re[symbols] + im[symbols] * im[symbols]) * inverse;
    }
    step.precision = 1 / (noise + variance_);
    step.gain = variance_ * step.precision;
    step.log_scale = std::log(noise * step.precision);
    step.turns[0] = std::conj(turn_);
    step.turns[1] = turn_;
    variance_ = step.gain * noise + walk_ + (t < settling_bits ? settling_walk : 0);
}

void GmskLikelihood::residuals(const Symbols& symbols, std::vector<float>& out)
{
    out.resize(symbols.size() - 1);
    State state = 0;
    unsigned recent = symbols[0] > 0;
    for (std::size_t t = 0; t < out.size(); ++t) {
        const Step& now = step(t);
        recent = recent << 1 | (symbols[t + 1] > 0);
        out[t] = std::norm(now.matched(recent) - state) * (1 - now.gain);
        state = now.next(state, recent);
    }
}

} // namespace gr::sparseais::ais::memory
