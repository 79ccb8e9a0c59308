// SPDX-License-Identifier: GPL-3.0-or-later
// GMSK with one bit in each lane.
#if defined(SPARSEAIS_GMSK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEAIS_GMSK_INL_H
#undef SPARSEAIS_GMSK_INL_H
#else
#define SPARSEAIS_GMSK_INL_H
#endif

#include "ais/protocol/symbol_train.h"
#include "dsp/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::ais::HWY_NAMESPACE {

using namespace dsp::HWY_NAMESPACE;

/// The symbols around each of sixteen bits.
struct Neighbourhood {
    Wide settled, levels[SampledPulse::ages];

    HWY_INLINE Neighbourhood(const SymbolTrain& train, int bit) : settled(load(&train.settled[bit]))
    {
        for (int j = 0; j < SampledPulse::ages; ++j)
            levels[j] = load(&train.levels[bit + j]);
    }

    HWY_INLINE Wide through(const float* weights) const
    {
        Wide total = levels[0] * weights[0];
        for (int j = 1; j < SampledPulse::ages; ++j)
            total += levels[j] * weights[j];
        return total;
    }

    /// The phase at sample `k` of each bit, in units of pi h.
    HWY_INLINE Wide phase(const SampledPulse& pulse, int k) const
    {
        return settled + through(pulse.value[k]);
    }
};

/// The samples of sixteen bits: [k] holds sample k of each.
struct Bits {
    Z sample[samples_per_bit];

    HWY_INLINE Bits(const Z& a = {}, const Z& b = {}, const Z& c = {}, const Z& d = {})
        : sample{a, b, c, d}
    {
    }
};

HWY_INLINE Bits load_bits(Input from)
{
    const Z a = load(from), b = load(from + lanes), c = load(from + 2 * lanes),
            d = load(from + 3 * lanes);
    const Z even_ab = evens(a, b), even_cd = evens(c, d), odd_ab = odds(a, b), odd_cd = odds(c, d);
    return {evens(even_ab, even_cd), evens(odd_ab, odd_cd), odds(even_ab, even_cd),
            odds(odd_ab, odd_cd)};
}

HWY_INLINE void store_bits(const Bits& bits, Output to)
{
    const Z* s = bits.sample;
    const Z even_ab = zip<0>(s[0], s[2]), even_cd = zip<1>(s[0], s[2]);
    const Z odd_ab = zip<0>(s[1], s[3]), odd_cd = zip<1>(s[1], s[3]);
    store(zip<0>(even_ab, odd_ab), to);
    store(zip<1>(even_ab, odd_ab), to + lanes);
    store(zip<0>(even_cd, odd_cd), to + 2 * lanes);
    store(zip<1>(even_cd, odd_cd), to + 3 * lanes);
}

} // namespace gr::sparseais::ais::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
