// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/frontend/impulse_blanker.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::sparseais::ais {

namespace {

// Over the mean size nearby. Each is some three standard deviations of noise: of a group's mean,
// and of one sample.
constexpr float group_rise = 1.4f, sample_rise = 2.5f;

} // namespace

void blank_impulses(Output samples, int count)
{
    const int groups = count / lanes;
    std::vector<float> sizes(count), means(groups);
    for (int n = 0; n < count; ++n)
        sizes[n] = std::abs(samples.re[n]) + std::abs(samples.im[n]);
    for (int group = 0; group < groups; ++group)
        means[group] = std::reduce(&sizes[group * lanes], &sizes[group * lanes] + lanes) / lanes;
    // The second highest of a few groups, so that another click among them does not count.
    constexpr int gap = 2, span = 5;
    const auto level_from = [&](int first) {
        float highest = 0, second = 0;
        for (int group = first; group < first + span; ++group) {
            const float mean = means[std::clamp(group, 0, groups - 1)];
            second = std::max(second, std::min(highest, mean));
            highest = std::max(highest, mean);
        }
        return second;
    };
    for (int group = 0; group < groups; ++group) {
        // A burst that starts or ends is high on one side.
        const float level = std::max(level_from(group - gap - span + 1), level_from(group + gap));
        if (!(level > 0 && means[group] > group_rise * level))
            continue;
        const int first = std::max(0, group * lanes - lanes / 2);
        for (int n = first; n < std::min(count, first + 2 * lanes); ++n)
            if (sizes[n] > sample_rise * level)
                samples.re[n] = samples.im[n] = 0;
    }
}

} // namespace gr::sparseais::ais
