// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/known_symbols.h"

#include "ais/protocol/gmsk.h"
#include "dsp/simd_targets.h"
#include "dsp/vector_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ais/memory/known_symbols.cc"
#include <hwy/foreach_target.h>

#include "dsp/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::ais::HWY_NAMESPACE {

using namespace dsp::HWY_NAMESPACE;

/// `powers` is by polarity, then carrier, then start. Carrier c turns by `turns[c]` in a segment.
void correlate_known(Input samples, const Complex* clean, int segments, const Complex* turns,
                     int carriers, float* powers)
{
    using memory::KnownSymbols;
    constexpr int length = in_samples(KnownSymbols::segment_bits);
    BothPolarities wholes[KnownSymbols::most_carriers];
    for (int segment = 0; segment < segments; ++segment) {
        BothPolarities piece;
        for (int k = segment * length; k < (segment + 1) * length; ++k)
            piece.add(load(samples + k), clean[k]);
        // Horner's rule: turning the earlier segments on is as good as turning the later ones back.
        for (int c = 0; c < carriers; ++c) {
            wholes[c].by_real = wholes[c].by_real * turns[c] + piece.by_real;
            wholes[c].by_imag = wholes[c].by_imag * turns[c] + piece.by_imag;
        }
    }
    for (int c = 0; c < carriers; ++c) {
        store(norm(wholes[c].result(1)), powers + c * lanes);
        store(norm(wholes[c].result(-1)), powers + (carriers + c) * lanes);
    }
}

} // namespace gr::sparseais::ais::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::ais {

HWY_EXPORT(correlate_known);

namespace memory {
namespace {

constexpr double square(double x) { return x * x; }

/// The top of the parabola through three scores, in steps from the middle one.
double vertex(float left, float middle, float right)
{
    const float bend = 2 * middle - left - right;
    return bend > 0 ? (right - left) / (2 * bend) : 0;
}

} // namespace

void KnownSymbols::set(const Symbols& symbols, float h, float bt)
{
    clean_ = modulate(symbols, h, bt);
    segments_ = std::min<int>(symbols.size() / segment_bits, most_segments);
}

Match KnownSymbols::find(Input stream, const Whereabouts& guess, float noise)
{
    const int count = length(), first = std::lround(guess.at) - lanes / 2;
    const double carrier_step = 0.25 / count;
    const int side =
        std::min<double>(std::ceil(3 * guess.carrier_sigma / carrier_step), most_carriers / 2);
    const int carriers = 2 * side + 1;
    Complex turns[most_carriers];
    for (int c = 0; c < carriers; ++c)
        turns[c] =
            std::polar<float>(1, 2 * pi * (c - side) * carrier_step * in_samples(segment_bits));
    const float scale = 1 / std::sqrt(noise * count);
    rotate(stream + first, count + lanes, 0, -guess.carrier, centred_.resize(count + lanes), scale);
    float scores[2 * most_carriers * lanes], late[lanes];
    HWY_DYNAMIC_DISPATCH(correlate_known)
    (centred_.data(), &clean_[in_samples(lead_bits)], segments_, turns, carriers, scores);

    for (int start = 0; start < lanes; ++start)
        late[start] = square((first + start - guess.at) / guess.at_sigma) / 2;
    const auto off_carrier = [&](int c) {
        return square((c - side) * carrier_step / guess.carrier_sigma) / 2;
    };
    for (int row = 0; row < 2 * carriers; ++row) {
        const float off = off_carrier(row % carriers);
        for (int start = 0; start < lanes; ++start)
            scores[row * lanes + start] -= late[start] + off;
    }
    const float* peak = std::max_element(scores, scores + 2 * carriers * lanes);
    const int start = (peak - scores) % lanes, row = (peak - scores) / lanes, c = row % carriers;
    const double power = *peak + late[start] + off_carrier(c);
    if (!(power > 0 && power < INFINITY))
        return {};
    Match match;
    match.polarity = row < carriers ? 1 : -1;
    match.score = *peak;
    match.amplitude = std::sqrt(power * noise / count);
    Whereabouts& where = match.where;
    where.at =
        first + start + (start > 0 && start < lanes - 1 ? vertex(peak[-1], *peak, peak[1]) : 0);
    where.carrier =
        guess.carrier +
        carrier_step *
            (c - side + (c > 0 && c < carriers - 1 ? vertex(peak[-lanes], *peak, peak[lanes]) : 0));
    // The Cramer-Rao bounds. GMSK's RMS bandwidth is 0.21 of the bit rate.
    const double at_information = 2 * power * square(2 * pi * 0.21 / samples_per_bit);
    const double carrier_information = power * square(2 * pi * count) / 6;
    where.at_sigma = 1 / std::sqrt(at_information + 1 / square(guess.at_sigma));
    where.carrier_sigma = 1 / std::sqrt(carrier_information + 1 / square(guess.carrier_sigma));
    return match;
}

Complex KnownSymbols::gain_in(Input stream, const Match& match)
{
    const int count = length();
    rotate(stream + std::lround(match.where.at), count, 0, -match.where.carrier,
           centred_.resize(count));
    Complex total = 0;
    for (int k = 0; k < count; ++k) {
        const Complex clean = clean_[in_samples(lead_bits) + k];
        total += centred_.data()[k] * (match.polarity > 0 ? std::conj(clean) : clean);
    }
    return total / static_cast<float>(count);
}

Samples strip_modulation(const Burst& burst, float h, float bt)
{
    const Samples clean = modulate(burst.symbols, h, bt);
    float power = 0;
    for (const Complex response : burst.response)
        power += std::norm(response);
    Samples gains(burst.symbols.size());
    for (int antenna = 0; antenna < burst.antennas; ++antenna) {
        const Complex weight = std::conj(burst.response[antenna]) / (samples_per_bit * power);
        const Complex* samples = &burst.samples[antenna * burst.length()];
        for (std::size_t bit = 0; bit < gains.size(); ++bit) {
            Complex total = 0;
            for (int n = in_samples(lead_bits + bit); n < in_samples(lead_bits + bit + 1); ++n)
                total += samples[n] * std::conj(clean[n]);
            gains[bit] += weight * total;
        }
    }
    return gains;
}

} // namespace memory
} // namespace gr::sparseais::ais
#endif
