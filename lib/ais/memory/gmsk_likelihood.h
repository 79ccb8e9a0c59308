// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/gmsk.h"
#include "dsp/planar.h"

namespace gr::sparseais::ais::memory {

/// The likelihood of GMSK symbols, as a PathBeam's signal. The complex gain is unknown and takes a
/// random walk, so each path has a Kalman filter for it. All share one variance, since the
/// envelope is constant.
class GmskLikelihood {
public:
    /// The gain, turned by the phase that the path's symbols have built up.
    using State = Complex;
    /// A mask for the newest symbols that bear on the next step.
    static constexpr unsigned remembered_symbols = 3;

    struct Step {
        /// The bit's samples against the waveform of each three symbols.
        float matched_re[8], matched_im[8], against_noise[8];
        float precision, gain, log_scale;
        Complex turns[2];

        Complex matched(unsigned symbols) const
        {
            return {matched_re[symbols & 7], matched_im[symbols & 7]};
        }
        float log_likelihood(State state, unsigned symbols) const
        {
            const Complex miss = matched(symbols) - state;
            return against_noise[symbols & 7] -
                   precision * (miss.real() * miss.real() + miss.imag() * miss.imag());
        }
        State next(State state, unsigned symbols) const
        {
            return (state + gain * (matched(symbols) - state)) * turns[symbols >> 1 & 1];
        }
    };

    /// `samples` start at the first training bit, less `delay_bits`, with no carrier and about unit
    /// amplitude. `noise` is N0/Eb for each bit, and `walk` the variance of the gain's step in a
    /// bit. Both arrays must outlast the steps.
    void start(Input samples, float h, float bt, float delay_bits, const float* noise, float walk);
    /// Valid until the next call.
    const Step& step(int t)
    {
        while (static_cast<int>(steps_.size()) <= t)
            add_step();
        return steps_[t];
    }

    /// For each bit but the last: how much of it these symbols leave unexplained, as N0/Eb.
    void residuals(const Symbols& symbols, std::vector<float>& out);

private:
    void add_step();

    Input samples_{};
    const float* noise_ = nullptr;
    float walk_ = 0, variance_ = 0;
    float wave_re_[samples_per_bit][8], wave_im_[samples_per_bit][8];
    Complex turn_;
    std::vector<Step> steps_;
};

} // namespace gr::sparseais::ais::memory
