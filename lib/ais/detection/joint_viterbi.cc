// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/joint_viterbi.h"

#include "ais/protocol/gmsk.h"
#include "dsp/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ais/detection/joint_viterbi.cc"
#include <hwy/foreach_target.h>

#include "dsp/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::ais::HWY_NAMESPACE {

using namespace dsp::HWY_NAMESPACE;

using Work = JointViterbi::Work;
constexpr int rows = JointViterbi::rows;

/// Lanes stand for the first source's states, and so for its waves twice over.
template <class Value>
HWY_INLINE Z by_lane(Value value)
{
    float re[lanes], im[lanes];
    for (int lane = 0; lane < lanes; ++lane) {
        const Complex entry = value(lane % rows);
        re[lane] = entry.real(), im[lane] = entry.imag();
    }
    return load(Input{re, im});
}

struct Branch {
    Wide metric, choice;
    Z first, second;
};

/// `matched` are the correlations of the samples with each wave, and `overlap` that of the waves.
template <int half>
HWY_INLINE Branch branch(const Work::Survivors& from, float choice, const Z* matched,
                         const Z& overlap, const float* on)
{
    const Z first = scaled(doubled<half>(load(Input{from.gain_re[0], from.gain_im[0]})), on[0]);
    const Z second = scaled(doubled<half>(load(Input{from.gain_re[1], from.gain_im[1]})), on[1]);
    const Wide fit =
        against(matched[0] - second * overlap, first).re + against(matched[1], second).re;
    return {doubled<half>(load(from.metric)) + 2.0f * fit - norm(first) - norm(second), choice,
            first, second};
}

HWY_INLINE Branch better(const Branch& a, const Branch& b)
{
    return {max(a.metric, b.metric), if_less(a.metric, b.metric, b.choice, a.choice),
            if_less(a.metric, b.metric, b.first, a.first),
            if_less(a.metric, b.metric, b.second, a.second)};
}

void run_jointly(Work& work, Input samples, int steps)
{
    constexpr float mean = 1.0f / samples_per_bit;
    const Work::Waves &first = work.waves[0], &second = work.waves[1];
    Z wave[samples_per_bit], overlap[rows];
    for (int k = 0; k < samples_per_bit; ++k) {
        wave[k] = by_lane([&](int index) { return first.sample[index][k] * mean; });
        for (int row = 0; row < rows; ++row)
            overlap[row] += against(second.sample[row][k], wave[k]);
    }
    const Z turn = by_lane([&](int index) { return first.turn[index]; });
    for (int t = 0; t < steps; ++t) {
        const Input bit = samples + t * samples_per_bit;
        const float on[2] = {1.0f * (t < work.last_steps[0]), 1.0f * (t < work.last_steps[1])};
        Z matched[2];
        for (int k = 0; k < samples_per_bit; ++k)
            matched[0] += against(bit[k], wave[k]);
        const Work::Survivors* old = work.survivors[t % 2];
        for (int row = 0; row < rows; ++row) {
            Complex match = 0;
            for (int k = 0; k < samples_per_bit; ++k)
                match += bit[k] * std::conj(second.sample[row][k]);
            matched[1] = match * mean;
            const Work::Survivors &low = old[row / 2], &high = old[row / 2 + rows / 2];
            const Branch best = better(better(branch<0>(low, 0, matched, overlap[row], on),
                                              branch<1>(low, 1, matched, overlap[row], on)),
                                       better(branch<0>(high, 2, matched, overlap[row], on),
                                              branch<1>(high, 3, matched, overlap[row], on)));
            const Z first_error = matched[0] - best.first - best.second * overlap[row];
            const Z second_error = matched[1] - best.second - against(best.first, overlap[row]);
            Work::Survivors& next = work.survivors[1 - t % 2][row];
            store(best.metric, next.metric);
            store((best.first + scaled(first_error, work.agility)) * turn,
                  {next.gain_re[0], next.gain_im[0]});
            store((best.second + scaled(second_error, work.agility)) * second.turn[row],
                  {next.gain_re[1], next.gain_im[1]});
            store(best.choice, &work.choices[(t * rows + row) * lanes]);
        }
    }
}

} // namespace gr::sparseais::ais::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::ais {

HWY_EXPORT(run_jointly);

std::array<Symbols, 2> JointViterbi::run(Input samples, int steps,
                                         const std::array<Source, 2>& sources, float agility)
{
    int states[2];
    for (int s = 0; s < 2; ++s) {
        const auto& [shape, symbols, value, last_step] = sources[s];
        const SampledPulse pulse(shape.bt, shape.delay);
        Work::Waves& waves = work_.waves[s];
        for (int index = 0; index < rows; ++index) {
            for (int k = 0; k < samples_per_bit; ++k)
                waves.sample[index][k] =
                    std::polar<float>(1, pi * (shape.h * pulse.within_bit(index, k) +
                                               2 * shape.carrier * k / samples_per_bit));
            waves.turn[index] =
                std::polar<float>(1, pi * ((index & 2 ? shape.h : -shape.h) + 2 * shape.carrier));
        }
        const int known = (symbols[0] > 0) << 2 | (symbols[1] > 0) << 1 | (symbols[2] > 0);
        const Complex gain = value * std::conj(waves.sample[known][0]);
        for (Work::Survivors& row : work_.survivors[0]) {
            std::fill_n(row.gain_re[s], lanes, gain.real());
            std::fill_n(row.gain_im[s], lanes, gain.imag());
        }
        states[s] = known >> 1;
        work_.last_steps[s] = last_step;
    }
    for (Work::Survivors& row : work_.survivors[0])
        std::fill_n(row.metric, lanes, -1e5f);
    work_.survivors[0][states[1]].metric[states[0]] = 0;
    work_.agility = agility;
    work_.choices.resize(steps * rows * lanes);
    HWY_DYNAMIC_DISPATCH(run_jointly)(work_, samples, steps);

    const Work::Survivors* last = work_.survivors[steps % 2];
    for (int row = 0; row < rows; ++row)
        for (int lane = 0; lane < lanes; ++lane)
            if (last[row].metric[lane] > last[states[1]].metric[states[0]])
                states[0] = lane, states[1] = row;
    std::array<Symbols, 2> found{Symbols(steps), Symbols(steps)};
    for (int t = steps - 1; t >= 0; --t) {
        const int choice = work_.choices[(t * rows + states[1]) * lanes + states[0]];
        for (int s = 0; s < 2; ++s)
            found[s][t] = 2 * (states[s] & 1) - 1;
        states[0] = states[0] >> 1 | (choice & 1) << 3;
        states[1] = states[1] >> 1 | (choice >> 1) << 2;
    }
    return found;
}

} // namespace gr::sparseais::ais
#endif
