// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/frontend/mirror_canceller.h"

#include "ais/burst.h"
#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {

namespace {

// The estimate's square over its variance. Two bursts that happen to be alike reach a few hundred.
constexpr double least_evidence = 600;
// 13 dB down: no tuner is worse.
constexpr double most_image_power = 0.05;
// In samples. The imbalance changes only with gain and temperature.
constexpr double memory = 20 * burst_rate;

} // namespace

/// 0 unless it is certain, and as small as a tuner's.
Complex MirrorCanceller::Estimate::gain() const
{
    const double size = std::norm(sum);
    return size > least_evidence * weight && size < most_image_power * weight * weight
               ? Complex(sum / weight)
               : 0;
}

void MirrorCanceller::process(Output a, Output b, int count)
{
    const Output channels[] = {a, b};
    double powers[2];
    for (int c = 0; c < 2; ++c) {
        powers[c] = correlate(channels[c], channels[c], count).real();
        conjugate(channels[c], count, mirrored_[c].resize(count));
    }
    if (!(powers[0] > 0 && powers[1] > 0))
        return;
    const std::complex<double> shared = correlate(a, mirrored_[1].data(), count);
    for (int c = 0; c < 2; ++c) {
        Estimate& estimate = estimates_[c];
        // An image shows best while its own channel is quiet.
        const double trust = count / powers[c];
        estimate.sum = estimate.sum * (1 - count / memory) + shared * trust;
        estimate.weight = estimate.weight * (1 - count / memory) + powers[1 - c] * trust;
        if (const Complex gain = estimate.gain(); gain != Complex())
            add_scaled(mirrored_[1 - c].data(), count, -gain, channels[c]);
    }
}

} // namespace gr::sparseais::ais
