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

} // namespace gr::sparseais::ais
