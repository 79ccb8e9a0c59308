// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/signals.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulation/signals.cc"
#include "dsp/simd_targets.h"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::ais {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Samples at a time: a multiple of any vector's length.
constexpr int batch = 256;

void write_polar(const float* level, const float* phase, Complex* out, int count)
{
    const hn::ScalableTag<float> d;
    HWY_ALIGN float parts[2 * batch];
    for (int k = 0; k < count; k += hn::Lanes(d)) {
        const auto radius = hn::Load(d, level + k), angle = hn::Load(d, phase + k);
        hn::StoreInterleaved2(hn::Mul(radius, hn::Cos(d, angle)),
                              hn::Mul(radius, hn::Sin(d, angle)), d, parts + 2 * k);
    }
    std::copy_n(parts, 2 * count, reinterpret_cast<float*>(out));
}

void sample_envelope(const Envelope& envelope, Ramp points, Ramp turns, Complex* out, int count)
{
    const hn::ScalableTag<float> d;
    const hn::RebindToSigned<decltype(d)> whole;
    const auto last = hn::Set(whole, envelope.level.size() - 2);
    HWY_ALIGN float level[batch], phase[batch];
    for (int done = 0; done < count; done += batch) {
        const int size = std::min(batch, count - done);
        for (int k = 0; k < size; k += hn::Lanes(d)) {
            // Only the offsets within one vector are small enough for single precision.
            const double point = points.start + (done + k) * points.step;
            const double turn = turns.start + (done + k) * turns.step;
            const auto lane = hn::Iota(d, 0);
            const int base = point;
            const auto offset = hn::MulAdd(lane, hn::Set(d, points.step), hn::Set(d, point - base));
            const auto below = hn::Floor(offset), share = hn::Sub(offset, below);
            const auto at =
                hn::Min(last, hn::Add(hn::ConvertTo(whole, below), hn::Set(whole, base)));
            const float *levels = envelope.level.data(), *phases = envelope.phase_rad.data();
            const auto level0 = hn::GatherIndex(d, levels, at);
            const auto phase0 = hn::GatherIndex(d, phases, at);
            const auto level1 = hn::GatherIndex(d, levels + 1, at);
            const auto phase1 = hn::GatherIndex(d, phases + 1, at);
            const auto carrier = hn::MulAdd(lane, hn::Set(d, 2 * pi * turns.step),
                                            hn::Set(d, 2 * pi * (turn - std::floor(turn))));
            hn::Store(hn::MulAdd(share, hn::Sub(level1, level0), level0), d, level + k);
            hn::Store(hn::MulAdd(share, hn::Sub(phase1, phase0), hn::Add(phase0, carrier)), d,
                      phase + k);
        }
        write_polar(level, phase, out + done, size);
    }
}

void add_scaled(const Complex* HWY_RESTRICT in, Complex gain, Complex* HWY_RESTRICT out, int count)
{
    for (int k = 0; k < count; ++k)
        out[k] += gain * in[k];
}

void write_noise(const Random& random, std::uint64_t first, float rms, Complex* out, int count)
{
    const hn::ScalableTag<float> d;
    HWY_ALIGN float level[batch], phase[batch];
    for (int done = 0; done < count; done += batch) {
        // Box and Muller's method.
        for (int k = 0; k < batch; ++k) {
            const std::uint64_t bits = random.at(first + done + k);
            level[k] = (static_cast<std::int32_t>(bits >> 33) + 0.5f) * 0x1p-31f;
            phase[k] = static_cast<std::int32_t>(bits) * static_cast<float>(pi * 0x1p-31);
        }
        for (int k = 0; k < batch; k += hn::Lanes(d)) {
            const auto power = hn::Abs(hn::Log(d, hn::Load(d, level + k)));
            hn::Store(hn::Mul(hn::Sqrt(power), hn::Set(d, rms)), d, level + k);
        }
        write_polar(level, phase, out + done, std::min(batch, count - done));
    }
}

} // namespace HWY_NAMESPACE
} // namespace gr::sparseais::ais
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::ais {

HWY_EXPORT(sample_envelope);
HWY_EXPORT(add_scaled);
HWY_EXPORT(write_noise);

void sample_envelope(const Envelope& envelope, Ramp points, Ramp turns, Complex* out, int count)
{
    HWY_DYNAMIC_DISPATCH(sample_envelope)(envelope, points, turns, out, count);
}

void add_scaled(const Complex* in, Complex gain, Complex* out, int count)
{
    HWY_DYNAMIC_DISPATCH(add_scaled)(in, gain, out, count);
}

void write_noise(const Random& random, std::uint64_t first, float rms, Complex* out, int count)
{
    HWY_DYNAMIC_DISPATCH(write_noise)(random, first, rms, out, count);
}

} // namespace gr::sparseais::ais
#endif
