// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/acquisition/synchroniser.h"

#include "dsp/filter_design.h"
#include "ais/protocol/frame.h"
#include "ais/protocol/gmsk.h"
#include "dsp/simd_targets.h"
#include "dsp/vector_ops.h"

#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ais/acquisition/synchroniser.cc"
#include <hwy/foreach_target.h>

#include "dsp/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::ais::HWY_NAMESPACE {

using namespace dsp::HWY_NAMESPACE;

void correlate_preambles(Input halved, Synchroniser::Work& work)
{
    using S = Synchroniser;
    constexpr int length = S::taps / S::segments;
    for (int bit = 0; bit < 2; ++bit)
        for (int start = 0; start < S::starts; start += lanes) {
            BothPolarities pieces[S::segments];
            for (int s = 0; s < S::segments; ++s)
                for (int k = s * length; k < (s + 1) * length; ++k)
                    pieces[s].add(load(halved + (start + k)), work.clean[bit][k]);
            for (int c = 0; c < S::carriers; ++c) {
                BothPolarities whole;
                for (int s = 0; s < S::segments; ++s) {
                    whole.by_real += pieces[s].by_real * work.turn[c][s];
                    whole.by_imag += pieces[s].by_imag * work.turn[c][s];
                }
                store(norm(whole.result(1)), &work.power[2 * bit][c][start]);
                store(norm(whole.result(-1)), &work.power[2 * bit + 1][c][start]);
            }
        }
    for (int form = 0; form < S::forms; ++form)
        for (int c = 0; c < S::carriers; ++c) {
            const float* power = work.power[form][c];
            work.best[form][c] = largest(max(load(power), load(power + lanes)));
        }
}

} // namespace gr::sparseais::ais::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::ais {
namespace {

constexpr double carrier_step = 150 / burst_rate;

struct Peak {
    float offset = 0, gain = 1;
};

/// The top of the parabola through the square roots of three powers, `stride` apart.
Peak interpolate(const float* power, int index, int count, int stride)
{
    if (index == 0 || index == count - 1)
        return {};
    const float left = std::sqrt(power[-stride]), middle = std::sqrt(power[0]),
                right = std::sqrt(power[stride]), bend = 2 * middle - left - right;
    if (!(bend > 0))
        return {};
    const float offset = (right - left) / (2 * bend);
    return {offset, 1 + offset * (right - left) / (4 * middle)};
}

} // namespace

Input clean_preamble(const Sync& form)
{
    static const auto forms = [] {
        std::array<Planar, Synchroniser::forms> made;
        for (int k = 0; k < Synchroniser::forms; ++k) {
            const Symbols symbols = preamble_symbols(k % 2 ? -1 : 1, k / 2);
            split(&modulate(symbols, nominal_h, nominal_bt)[lead_bits * samples_per_bit],
                  preamble_samples, made[k].resize(preamble_samples));
        }
        return made;
    }();
    return forms[2 * form.first_training_bit + (form.first_symbol < 0)].data();
}

Synchroniser::Synchroniser()
{
    half_band_ = low_pass_taps(6, 0.5, 0.5, 40);
    half_band_.resize(3);
    for (float& tap : half_band_)
        tap /= 2;
    for (Sync form; form.first_training_bit < 2; ++form.first_training_bit)
        for (int k = 0; k < taps; ++k)
            work_.clean[form.first_training_bit][k] = clean_preamble(form)[2 * k];
    for (int c = 0; c < carriers; ++c)
        for (int s = 0; s < segments; ++s)
            work_.turn[c][s] = std::polar<float>(1, -2 * pi * (c - carriers / 2) * carrier_step *
                                                        s * (2 * taps / segments));
}

HWY_EXPORT(correlate_preambles);

Sync Synchroniser::find(Input guess, double carrier)
{
    constexpr int length = starts + taps;
    constexpr int count = 2 * (length + halving_reach);
    const Input first = guess + -(starts + halving_reach);
    const float level = std::sqrt(correlate(first, first, count).real() / count);
    if (!(level > 1e-15f))
        return {};
    rotate(first, count, 0, -carrier, centred_.resize(count), 1 / level);
    halve(centred_.data(), length, half_band_, scratch_, halved_.resize(length));
    HWY_DYNAMIC_DISPATCH(correlate_preambles)(halved_.data(), work_);

    int form = 0, c = 0;
    for (int f = 0; f < forms; ++f)
        for (int k = 0; k < carriers; ++k)
            if (work_.best[f][k] > work_.best[form][c])
                form = f, c = k;
    const float* row = work_.power[form][c];
    const int start = std::max_element(row, row + starts) - row;
    const Peak in_time = interpolate(row + start, start, starts, 1);
    const Peak in_carrier = interpolate(row + start, c, carriers, starts);
    const float amplitude = std::sqrt(row[start]) * in_time.gain * in_carrier.gain / taps;
    const Input window = halved_.data() + start;
    const float power = correlate(window, window, taps).real() / taps;
    return {2.0 * (start + in_time.offset) - starts,
            carrier + (c - carriers / 2 + in_carrier.offset) * carrier_step,
            form % 2 ? -1 : 1,
            form / 2,
            amplitude * level,
            std::min(1.0f, amplitude * amplitude / (power + 1e-9f)),
            {}};
}

} // namespace gr::sparseais::ais
#endif
