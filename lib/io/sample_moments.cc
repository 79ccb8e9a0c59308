// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_moments.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/sample_moments.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::io::HWY_NAMESPACE {

/// A plain loop, which the compiler vectorises once for each instruction set.
void add_moments(const std::uint8_t* HWY_RESTRICT bytes, int samples, SampleMoments& sums)
{
    const auto word = [bytes](int at) {
        std::uint16_t value;
        __builtin_memcpy(&value, bytes + at, sizeof value);
        return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? value : __builtin_bswap16(value);
    };
    std::int32_t sum_i = 0, sum_q = 0, energy_i = 0, energy_q = 0, paired = 0, straddling = 0;
    std::uint16_t clipped = 0;
    std::int16_t peak = 0;
    for (int at = 0; at < 2 * samples; at += 2) {
        const std::int16_t i = (word(at) & 0xff) - 128, q = (word(at) >> 8) - 128,
                           next_i = (word(at + 1) >> 8) - 128;
        sum_i += i, sum_q += q;
        energy_i += i * i, energy_q += q * q;
        paired += i * q, straddling += q * next_i;
        // Zero lies between two codes, so both ends of the scale come to 127.
        const std::int16_t size_i = i ^ (i >> 15), size_q = q ^ (q >> 15);
        clipped += std::uint16_t((size_i + 1) >> 7) + std::uint16_t((size_q + 1) >> 7);
        peak = std::max(peak, std::max(size_i, size_q));
    }
    sums.count += samples;
    sums.i += sum_i, sums.q += sum_q;
    sums.energy += energy_i + energy_q;
    sums.paired += paired, sums.straddling += straddling;
    sums.clipped += clipped;
    sums.peak = std::max<int>(sums.peak, peak + 1);
}

} // namespace gr::sparseais::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::io {

HWY_EXPORT(add_moments);

void SampleMoments::add(const std::uint8_t* bytes, std::size_t samples)
{
    // Few enough that no sum overflows.
    constexpr std::size_t piece = 1 << 14;
    for (std::size_t done = 0; done < samples; done += piece)
        HWY_DYNAMIC_DISPATCH(add_moments)(bytes + 2 * done, std::min(piece, samples - done), *this);
}

double SampleMoments::variance() const
{
    return (energy - (double(i) * i + double(q) * q) / count) / (2 * count);
}

double SampleMoments::correlation(std::int64_t products) const
{
    return (products - double(i) * q / count) / (count * std::max(variance(), 1e-6));
}

} // namespace gr::sparseais::io
#endif
