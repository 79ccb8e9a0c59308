// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/viterbi.h"

#include "ais/protocol/gmsk.h"
#include "dsp/simd_targets.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ais/detection/viterbi.cc"
#include <hwy/foreach_target.h>

#include "dsp/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::ais::HWY_NAMESPACE {

using namespace dsp::HWY_NAMESPACE;

/// Each survivor's metric, and its filter's prediction for the coming bit.
struct Survivors {
    Wide metric;
    Z phase;
    Wide frequency, index;
    /// Covariance of phase (p), frequency (f) and index (i).
    Wide pp, pf, pi, ff, fi, ii;
};

HWY_INLINE Survivors load_survivors(const Viterbi::Work::Row* rows)
{
    return {load(rows[0]), {load(rows[1]), load(rows[2])},
            load(rows[3]), load(rows[4]),
            load(rows[5]), load(rows[6]),
            load(rows[7]), load(rows[8]),
            load(rows[9]), load(rows[10])};
}

HWY_INLINE void store_survivors(const Survivors& s, Viterbi::Work::Row* rows)
{
    for (const Wide& field : {s.metric, s.phase.re, s.phase.im, s.frequency, s.index, s.pp, s.pf,
                              s.pi, s.ff, s.fi, s.ii})
        store(field, *rows++);
}

void advance(Viterbi::Work& work, Input samples, int to_step)
{
    constexpr float impossible = -1e5f;
    const Tracking tracking = work.tracking;
    const float noise = tracking.noise / 2, symbol_cost = 1 + std::log(2.0f) * tracking.noise;
    const int known = work.known.size();
    const Wide newest = lane_index() - 2.0f * round(lane_index() * 0.5f - 0.25f);
    const Wide mean_symbol = load(work.mean_symbol);
    const Z turn{load(work.turn_re), load(work.turn_im)};
    Survivors s = load_survivors(work.survivors);
    Wide precision = 1.0f / (s.pp + noise);
    // The metric uses a gain that is one bit old, so that it need not wait for the filter.
    Wide gain = s.pp * precision;
    for (int t = work.steps; t < to_step; ++t) {
        Z matched;
        for (int k = 0; k < samples_per_bit; ++k)
            matched += against(samples[t * samples_per_bit + k],
                               {load(work.wave_re[k]), load(work.wave_im[k])});

        // The two paths into a state differ only in the oldest symbol, which is forgotten now.
        const Wide base = s.metric - (symbol_cost + noise * gain * (1.0f + 0.6f * gain));
        const Z low = against(matched, doubled<0>(s.phase));
        const Z high = against(matched, doubled<1>(s.phase));
        const Wide from_low = doubled<0>(base) + 2.0f * low.re + gain * low.im * low.im;
        const Wide from_high = doubled<1>(base) + 2.0f * high.re + gain * high.im * high.im;
        const auto survivor = [&](const Wide& field) HWY_ATTR {
            return if_less(from_low, from_high, doubled<1>(field), doubled<0>(field));
        };
        s.metric = max(from_low, from_high);
        if (t + 1 < known)
            s.metric += impossible * (work.known[t + 1] > 0 ? 1.0f - newest : newest);
        store(s.metric, work.metric[t]);
        store(from_high - from_low, work.margin[t]);
        work.came_from_high[t] = less_bits(from_low, from_high);
        work.best[t] = largest(s.metric);

        // Correct. The limit keeps a far stronger signal from throwing the filter.
        const Wide error = min(max(if_less(from_low, from_high, high.im, low.im), -1.5f), 1.5f);
        precision = survivor(precision);
        const Wide pp = survivor(s.pp), pf = survivor(s.pf), pi = survivor(s.pi);
        const Wide to_phase = pp * precision, to_frequency = pf * precision,
                   to_index = pi * precision;
        gain = to_phase;
        const Wide frequency = survivor(s.frequency), index = survivor(s.index);
        s.frequency = frequency + to_frequency * error;
        s.index = index + to_index * error;
        store(s.frequency, work.frequency[t]);
        store(s.index, work.index[t]);
        s.ff = survivor(s.ff) - to_frequency * pf;
        s.fi = survivor(s.fi) - to_frequency * pi;
        s.ii = survivor(s.ii) - to_index * pi;

        // Predict: the phase moves on by the frequency, and by the index times the mean symbol.
        const Wide angle = frequency + index * mean_symbol +
                           (to_phase + to_frequency + to_index * mean_symbol) * error;
        const Wide old_pf = to_frequency * noise, old_pi = to_index * noise;
        s.pf = old_pf + s.ff + s.fi * mean_symbol;
        s.pi = old_pi + s.fi + s.ii * mean_symbol;
        // Transmitters are still settling as they start.
        const float phase_step = tracking.phase_step + (t < 16 ? 0.002f : 0);
        s.pp = to_phase * noise + phase_step + old_pf + s.pf + (old_pi + s.pi) * mean_symbol;
        precision = 1.0f / (s.pp + noise);
        const float memory = tracking.frequency_memory;
        s.frequency = s.frequency * memory;
        s.pf = s.pf * memory;
        s.fi = s.fi * memory;
        s.ff = s.ff * (memory * memory) + tracking.frequency_step;

        const Z phase{survivor(s.phase.re), survivor(s.phase.im)};
        const Z turned = scaled(phase * turn, 1.5f - 0.5f * norm(phase));
        const Wide small = min(max(angle, -1.0f), 1.0f), square = small * small;
        s.phase = turned * Z{1.0f - square * (0.5f - square * (1.0f / 24)),
                             small - small * square * (1.0f / 6)};
    }
    store_survivors(s, work.survivors);
    work.steps = std::max(work.steps, to_step);
}

void weigh(Viterbi::Work& work, float snr)
{
    const int known = work.known.size();
    Wide multiplicity = 1;
    for (int t = 0; t < work.steps; ++t) {
        const Wide margin = load(work.margin[t]), share = decay(abs(margin) * snr);
        const Wide low = doubled<0>(multiplicity), high = doubled<1>(multiplicity);
        // Paths that differ only before the preamble are the same frame.
        if (t >= known)
            multiplicity =
                min(if_less(0.0f, margin, high + share * low, low + share * high), 1e20f);
        store(multiplicity, work.multiplicity[t]);
    }
}

/// The phases in `work`, given in turns in the real parts, become complex numbers.
void to_phasors(Viterbi::Work& work)
{
    for (int k = 0; k < samples_per_bit; ++k)
        store(scaled(phasor(load(work.wave_re[k])), 1.0f / samples_per_bit),
              {work.wave_re[k], work.wave_im[k]});
    store(phasor(load(work.turn_re)), {work.turn_re, work.turn_im});
}

} // namespace gr::sparseais::ais::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::ais {

HWY_EXPORT(advance);
HWY_EXPORT(weigh);
HWY_EXPORT(to_phasors);

void Viterbi::start(const Symbols& known, const Shape& shape, Complex phase,
                    const Tracking& tracking)
{
    work_.known = known;
    work_.tracking = tracking;
    work_.shape = shape;
    work_.steps = 0;
    const SampledPulse pulse(shape.bt, shape.delay);
    for (int state = 0; state < states; ++state) {
        const float next = state & 1 ? 1 : -1, now = state & 2 ? 1 : -1;
        for (int k = 0; k < samples_per_bit; ++k)
            work_.wave_re[k][state] = shape.h / 2 * pulse.within_bit(state, k);
        work_.turn_re[state] = shape.h / 2 * now + shape.carrier;
        work_.mean_symbol[state] = (now + next) / 2;
        const float metric = next == known[0] ? 0 : -1e5f, phase_variance = 0.2f;
        auto* row = work_.survivors;
        for (const float field :
             {metric, phase.real(), phase.imag(), 0.0f, 0.0f, phase_variance, 0.0f, 0.0f,
              tracking.carrier_variance, 0.0f, tracking.index_variance})
            (*row++)[state] = field;
    }
    HWY_DYNAMIC_DISPATCH(to_phasors)(work_);
}

void Viterbi::advance(Input samples, int to_step)
{
    HWY_DYNAMIC_DISPATCH(advance)(work_, samples, to_step);
}

void Viterbi::weigh(float snr) { HWY_DYNAMIC_DISPATCH(weigh)(work_, snr); }

int Viterbi::best_state(int step) const
{
    const float* row = work_.metric[step];
    return std::max_element(row, row + states) - row;
}

void Viterbi::trace(int step, int state, Symbols& symbols) const
{
    symbols.resize(step + 2);
    std::int8_t* out = symbols.data();
    for (int t = step; t >= 0; --t) {
        out[t + 1] = 2 * (state & 1) - 1;
        state = previous(t, state);
    }
    out[0] = work_.known[0];
}

Shape Viterbi::shape_at(int step) const
{
    const int state = best_state(step);
    Shape shape = work_.shape;
    shape.h = std::clamp<float>(shape.h + work_.index[step][state] / pi, 0.35f, 0.65f);
    shape.carrier += work_.frequency[step][state] / (2 * pi);
    return shape;
}

} // namespace gr::sparseais::ais
#endif
