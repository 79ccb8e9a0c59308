// SPDX-License-Identifier: GPL-3.0-or-later
#include "codec/combine.h"

#include "doa/principal.h"
#include "sparse/omp.h"

namespace gr::sparseais::codec {
namespace {

using ais::Samples;
using sparse::power;
using sparse::reals;

void zero_absurd(Samples& values)
{
    for (auto& value : values)
        value = power(value) < 1e24f ? value : 0;
}

/// Gives the norm that it had.
float normalise(Samples& values)
{
    return sparse::normalise(reals(values.data()), 2 * values.size(), reals(values.data()));
}

Samples beam(const ais::Burst& burst, const Samples& weights)
{
    const std::size_t length = burst.length();
    Samples sum(length);
    for (int antenna = 0; antenna < burst.antennas; ++antenna) {
        const auto weight = std::conj(weights[antenna]);
        for (std::size_t n = 0; n < length; ++n)
            sum[n] += weight * burst.samples[antenna * length + n];
    }
    return sum;
}

} // namespace

ais::Burst combined(ais::Burst burst)
{
    zero_absurd(burst.samples);
    zero_absurd(burst.response);
    if (burst.antennas == 1)
        return burst;
    Samples weights = burst.response;
    if (weights.size() != std::size_t(burst.antennas) || !normalise(weights)) {
        auto principal = doa::principal_response(burst.samples, burst.antennas, burst.noise_power);
        weights = burst.response = std::move(principal.response);
        burst.response_variance = principal.variance;
        normalise(weights);
    }
    burst.samples = beam(burst, weights);
    burst.antennas = 1;
    return burst;
}

} // namespace gr::sparseais::codec
