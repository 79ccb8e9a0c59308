// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/input_monitor.h"

#include "ais/impulse_blanker.h"

namespace gr::sparseais::ais {

void InputMonitor::take(const Complex* in, int count, int real, Output out)
{
    const auto [replaced, crest] = split(in, count, out);
    invalid_ += replaced;
    // A sample of the blocks tells as much as all of them.
    if (real >= lanes && !(alive_ && blocks_++ % 16))
        watch(out, real);
    // A lesser click has no more energy than a bit's worth of noise.
    if (crest > 9)
        blank_impulses(out, count);
}

void InputMonitor::watch(Input samples, int real)
{
    const Levels levels = measure(samples, real / lanes * lanes);
    alive_ |= levels.variance > 0;
    measured_ += real;
    if (levels.peak > 1.0001f * peak_)
        peak_ = levels.peak, at_peak_ = 0;
    if (levels.peak > 0.9999f * peak_)
        at_peak_ += levels.at_peak;
}

void InputMonitor::remove_dc(Output samples, int count, double seconds)
{
    constexpr double memory_s = 1;
    const Levels levels = count < lanes ? Levels{} : measure(samples, count / lanes * lanes);
    // Quiet blocks count most, or a strong burst would leave an offset of its own behind.
    if (levels.variance > 0) {
        const double weight = seconds / levels.variance;
        dc_weight_ = dc_weight_ * (1 - seconds / memory_s) + weight;
        dc_ += (levels.mean - dc_) * static_cast<float>(weight / dc_weight_);
    }
    // At first, a small offset may be only a burst's own.
    dc_seconds_ += seconds;
    const Complex dc = dc_seconds_ > 0.15 || std::norm(dc_) > levels.variance ? dc_ : 0;
    for (int n = 0; n < count; ++n) {
        samples.re[n] -= dc.real();
        samples.im[n] -= dc.imag();
    }
}

} // namespace gr::sparseais::ais
