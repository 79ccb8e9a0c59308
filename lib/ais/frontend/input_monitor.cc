// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/frontend/input_monitor.h"

#include "ais/frontend/impulse_blanker.h"

namespace gr::sparseais::ais {

namespace {

// One block in so many tells as much as all of them. The first few are all watched, for short
// files.
constexpr int blocks_per_watch = 16;
// Peak over mean size. A lesser click has no more energy than a bit's worth of noise.
constexpr float click_crest = 9;
// Noise that only toggles a converter's last bit also sits at its peak, but far from full scale,
// which is 1 for every integer format and 1/16 for twelve bits kept in sixteen.
constexpr float least_clipping_level = 0.05f;

} // namespace

void InputMonitor::take(const Complex* in, int count, int real, Output out)
{
    const auto [replaced, crest] = split(in, count, out);
    totals_.invalid += replaced;
    if (real >= lanes && (blocks_ < blocks_per_watch || blocks_ % blocks_per_watch == 0))
        watch(out, real / lanes * lanes);
    ++blocks_;
    if (crest > click_crest)
        blank_impulses(out, count);
}

void InputMonitor::watch(Input samples, int count)
{
    const Levels levels = measure(samples, count);
    totals_.watched += count;
    totals_.energy += count * (levels.variance + std::norm(levels.mean));
    if (!(levels.variance > 0))
        totals_.dead += count;
    // Any block has one largest sample.
    else if (levels.peak > least_clipping_level)
        totals_.clipped += levels.at_peak - 1;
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
