// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_format.h"

#include <boost/endian/conversion.hpp>

#include <map>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/sample_format.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::io::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Integer>
std::size_t widen(const std::uint8_t* bytes, std::size_t count, float zero, float scale, float* out)
{
    const hn::ScalableTag<float> floats;
    const hn::RebindToSigned<decltype(floats)> wide;
    const hn::Rebind<Integer, decltype(floats)> narrow;
    const auto* in = reinterpret_cast<const Integer*>(bytes);
    const std::size_t lanes = hn::Lanes(floats);
    std::size_t k = 0;
    for (; k + lanes <= count; k += lanes) {
        const auto value = hn::ConvertTo(floats, hn::PromoteTo(wide, hn::LoadU(narrow, in + k)));
        hn::StoreU(hn::Mul(hn::Sub(value, hn::Set(floats, zero)), hn::Set(floats, scale)), floats,
                   out + k);
    }
    return k;
}

/// Converts whole vectors of the formats that radios give. Returns how many values it did.
std::size_t convert_vectors(const SampleFormat& format, const std::uint8_t* bytes,
                            std::size_t count, float zero, float scale, float* out)
{
    const bool is_signed = format.kind == SampleFormat::Kind::signed_integer;
    const bool native =
        format.big_endian == (boost::endian::order::native == boost::endian::order::big);
    if (format.value_bytes == 1)
        return is_signed ? widen<std::int8_t>(bytes, count, zero, scale, out)
                         : widen<std::uint8_t>(bytes, count, zero, scale, out);
    if (format.value_bytes == 2 && is_signed && native)
        return widen<std::int16_t>(bytes, count, zero, scale, out);
    return 0;
}

} // namespace gr::sparseais::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::io {

HWY_EXPORT(convert_vectors);

namespace {

using boost::endian::order;

template <class Value, int Bytes, order Order>
void load(const std::uint8_t* __restrict bytes, std::size_t count, float zero, float scale,
          float* __restrict out)
{
    for (std::size_t k = 0; k < count; ++k)
        out[k] =
            (boost::endian::endian_load<Value, Bytes, Order>(bytes + Bytes * k) - zero) * scale;
}

template <order Order>
auto loader(const SampleFormat& format)
{
    const bool is_signed = format.kind == SampleFormat::Kind::signed_integer;
    if (format.kind == SampleFormat::Kind::floating)
        return format.value_bytes == 4 ? load<float, 4, Order> : load<double, 8, Order>;
    switch (format.value_bytes) {
    case 1:
        return is_signed ? load<std::int8_t, 1, Order> : load<std::uint8_t, 1, Order>;
    case 2:
        return is_signed ? load<std::int16_t, 2, Order> : load<std::uint16_t, 2, Order>;
    case 3:
        return load<std::int32_t, 3, Order>;
    default:
        return is_signed ? load<std::int32_t, 4, Order> : load<std::uint32_t, 4, Order>;
    }
}

std::map<std::string, SampleFormat> formats_by_name()
{
    using Kind = SampleFormat::Kind;
    const std::map<std::string, std::pair<Kind, int>> values = {
        {"f64", {Kind::floating, 8}},         {"f32", {Kind::floating, 4}},
        {"i32", {Kind::signed_integer, 4}},   {"i24", {Kind::signed_integer, 3}},
        {"i16", {Kind::signed_integer, 2}},   {"i8", {Kind::signed_integer, 1}},
        {"u32", {Kind::unsigned_integer, 4}}, {"u16", {Kind::unsigned_integer, 2}},
        {"u8", {Kind::unsigned_integer, 1}},
    };
    std::map<std::string, SampleFormat> formats;
    for (const auto& [value, layout] : values) {
        for (const bool complex : {true, false}) {
            const std::string name = (complex ? "c" : "r") + value;
            formats[name + "_le"] = {complex, layout.first, layout.second, false};
            formats[name + "_be"] = {complex, layout.first, layout.second, true};
            if (layout.second == 1)
                formats[name] = formats[name + "_le"];
        }
    }
    formats["cs8"] = formats["ci8"];
    formats["cs16"] = formats["ci16_le"];
    formats["cf32"] = formats["cf32_le"];
    return formats;
}

} // namespace

SampleFormat SampleFormat::parse(const std::string& name)
{
    static const auto formats = formats_by_name();
    const auto found = formats.find(name);
    if (found == formats.end())
        throw std::invalid_argument("unknown sample format '" + name +
                                    "': use cu8, cs8, cs16, cf32 or a SigMF datatype like ci16_le");
    return found->second;
}

bool SampleFormat::is_native_float() const
{
    return kind == Kind::floating && value_bytes == 4 &&
           big_endian == (order::native == order::big);
}

void SampleFormat::convert(const std::uint8_t* bytes, std::size_t samples, float* out) const
{
    const float half_range = kind == Kind::floating ? 1 : 1ull << (8 * value_bytes - 1);
    const float zero = kind == Kind::unsigned_integer ? half_range - 0.5f : 0;
    const float scale = 1 / half_range;
    const std::size_t count = samples * values_per_sample();
    const std::size_t done =
        HWY_DYNAMIC_DISPATCH(convert_vectors)(*this, bytes, count, zero, scale, out);
    const auto load_rest = big_endian ? loader<order::big>(*this) : loader<order::little>(*this);
    load_rest(bytes + done * value_bytes, count - done, zero, scale, out + done);
}

} // namespace gr::sparseais::io
#endif
