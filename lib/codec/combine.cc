// SPDX-License-Identifier: GPL-3.0-or-later
#include "codec/combine.h"

#include "sparse/omp.h"

#include <algorithm>
#include <numeric>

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

/// The amplitude at each antenna of the strongest waveform, by power iteration from the
/// loudest antenna.
Samples principal_response(const ais::Burst& burst)
{
    const std::size_t length = burst.length();
    const auto row = [&](int antenna) { return burst.samples.data() + antenna * length; };
    Samples response;
    for (int antenna = 0; antenna < burst.antennas; ++antenna)
        response.push_back(
            sparse::simd<float>().dot(reals(row(antenna)), reals(row(antenna)), 2 * length));
    const auto strongest = std::max_element(response.begin(), response.end(),
                                            [](auto a, auto b) { return a.real() < b.real(); });
    Samples waveform(row(strongest - response.begin()), row(strongest - response.begin() + 1));
    for (int step = 0; step < 6; ++step) {
        normalise(waveform);
        for (auto& value : waveform)
            value = std::conj(value) / std::sqrt(float(length));
        for (int antenna = 0; antenna < burst.antennas; ++antenna)
            response[antenna] = std::transform_reduce(waveform.begin(), waveform.end(),
                                                      row(antenna), ais::Complex());
        waveform = beam(burst, response);
    }
    return response;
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
        weights = burst.response = principal_response(burst);
        burst.response_variance = burst.noise_power / std::max<std::size_t>(burst.length(), 1);
        normalise(weights);
    }
    burst.samples = beam(burst, weights);
    burst.antennas = 1;
    return burst;
}

} // namespace gr::sparseais::codec
