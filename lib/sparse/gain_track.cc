// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/gain_track.h"

#include "sparse/scalar.h"
#include "sparse/simd.h"

#include <algorithm>

namespace gr::sparseais::sparse {
namespace {

using std::size_t;

constexpr size_t group_size = Reference::group_size;
constexpr size_t max_terms = 512;
constexpr int fade_samples = 12;

/// Calls `use(k, cosine, scale)` for each of the first `count` vectors of the DCT-II.
template <class Use>
void for_each_cosine(size_t count, size_t groups, Use use)
{
    // Chebyshev's recurrence, which needs double precision.
    std::vector<double> first(groups), last(groups), now(groups, 1);
    const auto turn = std::polar(1.0, pi / groups);
    auto phasor = std::polar(1.0, pi / groups / 2);
    for (size_t n = 0; n < groups; ++n, phasor *= turn)
        first[n] = last[n] = phasor.real();
    for (size_t k = 0; k < count; ++k) {
        use(k, now.data(), std::sqrt((k ? 2.0 : 1.0) / (groups * group_size)));
        for (size_t n = 0; n < groups; ++n)
            last[n] = 2 * first[n] * now[n] - last[n];
        now.swap(last);
    }
}

int bit_length(int value)
{
    int length = 0;
    while (value >> length)
        ++length;
    return length;
}

} // namespace

GainTrack::GainTrack(const Waveform& samples, const Reference& reference, float noise)
{
    const size_t groups = reference.groups;
    std::vector<double> real(groups), imag(groups);
    for (size_t n = 0; n < groups * group_size && reference.first + n < samples.size(); ++n) {
        const size_t at = reference.first + n;
        const Complex gain = samples[at] * std::conj(reference.samples[at]);
        real[n / group_size] += gain.real();
        imag[n / group_size] += gain.imag();
    }
    Waveform series(std::min(groups / 4, max_terms));
    const auto& ops = simd<double>();
    for_each_cosine(series.size(), groups, [&](size_t k, const double* cosine, double scale) {
        series[k] = Complex(scale * ops.dot(cosine, real.data(), groups),
                            scale * ops.dot(cosine, imag.data(), groups));
    });

    // Another burst underneath raises the floor that a term must stand above.
    const size_t tail = series.size() / 4;
    float floor = 0;
    for (size_t k = series.size() - tail; k < series.size(); ++k)
        floor += power(series[k]) / tail;
    floor = std::max(floor, noise) + 1.f / 6;
    size_t count = 0;
    float profit = 0, best = 0;
    for (size_t k = 0; k < series.size(); ++k) {
        profit += power(series[k]) / floor - std::log(20 * (1 + power(series[k])));
        if (profit > best) {
            best = profit;
            count = k + 1;
        }
    }
    for (size_t k = 0; k < count; ++k)
        terms.emplace_back(series[k]);
}

void GainTrack::transfer(Coder& coder)
{
    const size_t count = coder.natural(terms.size(), 1);
    require_intact(count <= max_terms);
    terms.resize(count);
    int order = 6;
    for (size_t k = 0; k < count; ++k) {
        Steps& term = terms[k];
        term.real = coder.integer(term.real, order);
        term.imag = coder.integer(term.imag, order);
        const int size = bit_length((std::abs(term.real) + std::abs(term.imag)) / 4);
        order = k ? (order + size) / 2 : std::max(size - 4, 0);
    }
}

Waveform GainTrack::rebuild(const Reference& reference, size_t length) const
{
    const int groups = reference.groups;
    std::vector<double> real(groups), imag(groups);
    for_each_cosine(terms.size(), groups, [&](size_t k, const double* cosine, double scale) {
        for (int n = 0; n < groups; ++n) {
            real[n] += scale * terms[k].real * cosine[n];
            imag[n] += scale * terms[k].imag * cosine[n];
        }
    });
    Waveform out(length);
    const int known = groups * group_size;
    for (int n = -fade_samples; n < known + fade_samples; ++n) {
        const size_t at = reference.first + n;
        if (at >= std::min(length, reference.samples.size()))
            continue;
        const float place = std::clamp((n + 0.5f) / group_size - 0.5f, 0.f, groups - 1.f);
        const int left = place, right = std::min(left + 1, groups - 1);
        const Complex from(real[left], imag[left]), to(real[right], imag[right]);
        out[at] = (from + (place - left) * (to - from)) * reference.samples[at];
        if (const int beyond = std::max(-n, n + 1 - known); beyond > 0)
            out[at] *= 0.5 + 0.5 * std::cos(pi * beyond / fade_samples);
    }
    return out;
}

} // namespace gr::sparseais::sparse
