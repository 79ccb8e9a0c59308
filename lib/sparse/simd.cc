// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/simd.h"

// Vectors of unknown size cannot form arrays, and SSSE3 adds nothing that these loops use.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::sparse::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

/// `Rows` rows times two vectors of a panel, summed in registers.
template <size_t Rows, class Real>
HWY_INLINE void multiply_tile(const Real* left, const Real* panel, size_t depth, size_t columns,
                              Real* out)
{
    const hn::ScalableTag<Real> d;
    const size_t lanes = hn::Lanes(d);
    decltype(hn::Zero(d)) low[Rows], high[Rows];
    for (size_t row = 0; row < Rows; ++row)
        low[row] = high[row] = hn::Zero(d);
    for (size_t k = 0; k < depth; ++k, panel += panel_columns) {
        const auto a = hn::LoadU(d, panel), b = hn::LoadU(d, panel + lanes);
        for (size_t row = 0; row < Rows; ++row) {
            const auto factor = hn::Set(d, left[row * depth + k]);
            low[row] = hn::MulAdd(factor, a, low[row]);
            high[row] = hn::MulAdd(factor, b, high[row]);
        }
    }
    for (size_t row = 0; row < Rows; ++row) {
        hn::StoreU(low[row], d, out + row * columns);
        hn::StoreU(high[row], d, out + row * columns + lanes);
    }
}

template <class Real>
void multiply(const Real* left, const Real* packed, size_t rows, size_t depth, size_t columns,
              Real* out)
{
    constexpr size_t tile_rows = 6;
    const size_t step = 2 * hn::Lanes(hn::ScalableTag<Real>());
    for (size_t column = 0; column < columns; column += step) {
        const Real* panel = packed + packed_index(0, column, depth);
        size_t row = 0;
        for (; row + tile_rows <= rows; row += tile_rows)
            multiply_tile<tile_rows>(left + row * depth, panel, depth, columns,
                                     out + row * columns + column);
        for (; row < rows; ++row)
            multiply_tile<1>(left + row * depth, panel, depth, columns,
                             out + row * columns + column);
    }
}

/// Combines `Vectors` vectors at a time from `at` while they fit, and gives where it stopped.
/// `each` gets every vector that it writes, with its place and its number in the group.
template <size_t Vectors, class Tag, class Real, class Each>
HWY_INLINE size_t combine_from(size_t at, Tag d, const Real* const* rows, const Real* weights,
                               size_t count, size_t length, Real* out, Each each)
{
    const size_t lanes = hn::Lanes(d);
    for (; at + Vectors * lanes <= length; at += Vectors * lanes) {
        decltype(hn::Zero(d)) sums[Vectors];
        for (size_t v = 0; v < Vectors; ++v)
            sums[v] = hn::Mul(hn::Set(d, weights[0]), hn::LoadU(d, rows[0] + at + v * lanes));
        for (size_t row = 1; row < count; ++row) {
            const auto weight = hn::Set(d, weights[row]);
            for (size_t v = 0; v < Vectors; ++v)
                sums[v] = hn::MulAdd(weight, hn::LoadU(d, rows[row] + at + v * lanes), sums[v]);
        }
#pragma GCC unroll 8
        for (size_t v = 0; v < Vectors; ++v) {
            hn::StoreU(sums[v], d, out + at + v * lanes);
            each(sums[v], at + v * lanes, v);
        }
    }
    return at;
}

template <class Real>
void combine(const Real* const* rows, const Real* weights, size_t count, size_t length, Real* out)
{
    const hn::ScalableTag<Real> d;
    const auto ignore = [](auto, size_t, size_t) HWY_ATTR {};
    size_t at = combine_from<8>(0, d, rows, weights, count, length, out, ignore);
    at = combine_from<2>(at, d, rows, weights, count, length, out, ignore);
    at = combine_from<1>(at, hn::CappedTag<Real, 4>(), rows, weights, count, length, out, ignore);
    combine_from<1>(at, hn::CappedTag<Real, 1>(), rows, weights, count, length, out, ignore);
}

template <class Real>
Real dot(const Real* a, const Real* b, size_t length)
{
    const hn::ScalableTag<Real> d;
    const size_t lanes = hn::Lanes(d);
    auto sums = hn::Zero(d);
    size_t at = 0;
    for (; at + lanes <= length; at += lanes)
        sums = hn::MulAdd(hn::LoadU(d, a + at), hn::LoadU(d, b + at), sums);
    Real sum = hn::GetLane(hn::SumOfLanes(d, sums));
    for (; at < length; ++at)
        sum += a[at] * b[at];
    return sum;
}

/// Two searches that take vectors in turn, and so hide each other's latency.
template <class Real>
struct PeakSearch {
    static constexpr hn::ScalableTag<Real> d{};
    using Vector = decltype(hn::Zero(d));
    Vector best[2], where[2], index[2];

    HWY_INLINE PeakSearch()
    {
        for (size_t turn = 0; turn < 2; ++turn) {
            best[turn] = hn::Zero(d);
            where[turn] = index[turn] = hn::Iota(d, turn * hn::Lanes(d));
        }
    }

    HWY_INLINE void add(Vector size, size_t turn)
    {
        where[turn] = hn::IfThenElse(hn::Gt(size, best[turn]), index[turn], where[turn]);
        best[turn] = hn::Max(size, best[turn]);
        index[turn] = hn::Add(index[turn], hn::Set(d, 2 * hn::Lanes(d)));
    }

    HWY_INLINE size_t first_highest(size_t length)
    {
        const auto top = hn::MaxOfLanes(d, hn::Max(best[0], best[1]));
        for (size_t turn = 0; turn < 2; ++turn)
            where[turn] =
                hn::IfThenElse(hn::Eq(best[turn], top), where[turn], hn::Set(d, length - 1));
        return static_cast<int>(hn::GetLane(hn::MinOfLanes(d, hn::Min(where[0], where[1]))));
    }
};

template <bool IsComplex, class Real>
HWY_INLINE size_t peak_of(const Real* real, const Real* imag, size_t length)
{
    const hn::ScalableTag<Real> d;
    const size_t lanes = hn::Lanes(d);
    PeakSearch<Real> search;
    for (size_t at = 0; at < length; at += 2 * lanes)
        for (size_t v = 0; v < 2; ++v) {
            auto size = hn::Abs(hn::LoadU(d, real + at + v * lanes));
            if constexpr (IsComplex) {
                const auto part = hn::LoadU(d, imag + at + v * lanes);
                size = hn::MulAdd(part, part, hn::Mul(size, size));
            }
            search.add(size, v);
        }
    return search.first_highest(length);
}

template <class Real>
size_t deflate(const Real* const* rows, const Real* weights, size_t count, size_t length, Real* out,
               Real share, Real* rest)
{
    const hn::ScalableTag<Real> d;
    PeakSearch<Real> search;
    const auto take_out = [&](auto sum, size_t at, size_t v) HWY_ATTR {
        const auto left = hn::NegMulAdd(hn::Set(d, share), sum, hn::LoadU(d, rest + at));
        hn::StoreU(left, d, rest + at);
        search.add(hn::Abs(left), v % 2);
    };
    const size_t at = combine_from<8>(0, d, rows, weights, count, length, out, take_out);
    combine_from<2>(at, d, rows, weights, count, length, out, take_out);
    return search.first_highest(length);
}

template <class Real>
size_t peak(const Real* real, const Real* imag, size_t length)
{
    return imag ? peak_of<true>(real, imag, length) : peak_of<false>(real, imag, length);
}

void fill(Simd<float>* single, Simd<double>* twice)
{
    *single = {multiply<float>, combine<float>, dot<float>, peak<float>, deflate<float>};
#if HWY_HAVE_FLOAT64
    *twice = {multiply<double>, combine<double>, dot<double>, peak<double>, deflate<double>};
#else
    (void)twice;
#endif
}

} // namespace gr::sparseais::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <stdexcept>
#include <tuple>

namespace gr::sparseais::sparse {

HWY_EXPORT(fill);

template <class Real>
const Simd<Real>& simd()
{
    static const auto tables = [] {
        std::tuple<Simd<float>, Simd<double>> both{};
        HWY_DYNAMIC_DISPATCH(fill)(&std::get<0>(both), &std::get<1>(both));
        return both;
    }();
    const auto& table = std::get<Simd<Real>>(tables);
    if (!table.dot)
        throw std::invalid_argument("this CPU has no vectors of doubles: use single precision");
    return table;
}

template const Simd<float>& simd();
template const Simd<double>& simd();

} // namespace gr::sparseais::sparse
#endif
