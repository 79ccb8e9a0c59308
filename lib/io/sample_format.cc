// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_format.h"

#include <boost/endian/conversion.hpp>

#include <cstring>
#include <map>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/sample_format.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::io::HWY_NAMESPACE {

using boost::endian::order;

// Plain loops, which the compiler vectorises once for each instruction set.
template <class Value, order Order>
void load(const std::uint8_t* HWY_RESTRICT bytes, std::size_t count, float zero, float scale,
          float* HWY_RESTRICT out)
{
    using Word = hwy::UnsignedFromSize<sizeof(Value)>;
    for (std::size_t k = 0; k < count; ++k, bytes += sizeof(Value)) {
        Word word;
        std::memcpy(&word, bytes, sizeof word);
        word = boost::endian::conditional_reverse<Order, order::native>(word);
        Value value;
        std::memcpy(&value, &word, sizeof value);
        out[k] = (static_cast<float>(value) - zero) * scale;
    }
}

/// Always little-endian. The compiler cannot vectorise this one.
void load_24_bits(const std::uint8_t* HWY_RESTRICT bytes, std::size_t count, float, float scale,
                  float* HWY_RESTRICT out)
{
    std::size_t k = 0;
#if HWY_TARGET != HWY_SCALAR && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::FixedTag<float, 4> floats;
    const hn::RebindToSigned<decltype(floats)> words;
    const hn::Repartition<std::uint8_t, decltype(floats)> octets;
    constexpr std::uint8_t spread[] = {0, 0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11};
    // A load takes the bytes of over five values.
    for (; k + 6 <= count; k += 4) {
        const auto high =
            hn::TableLookupBytes(hn::LoadU(octets, bytes + 3 * k), hn::LoadU(octets, spread));
        const auto values = hn::ConvertTo(floats, hn::ShiftRight<8>(hn::BitCast(words, high)));
        hn::StoreU(hn::Mul(values, hn::Set(floats, scale)), floats, out + k);
    }
#endif
    for (; k < count; ++k)
        out[k] = boost::endian::load_little_s24(bytes + 3 * k) * scale;
}

template <order Order>
auto loader(const SampleFormat& format)
{
    const bool is_signed = format.kind == SampleFormat::Kind::signed_integer;
    if (format.kind == SampleFormat::Kind::floating)
        return format.value_bytes == 4 ? load<float, Order> : load<double, Order>;
    switch (format.value_bytes) {
    case 1:
        return is_signed ? load<std::int8_t, order::big> : load<std::uint8_t, order::big>;
    case 2:
        return is_signed ? load<std::int16_t, Order> : load<std::uint16_t, Order>;
    case 3:
        return load_24_bits;
    default:
        return is_signed ? load<std::int32_t, Order> : load<std::uint32_t, Order>;
    }
}

void convert_values(const SampleFormat& format, const std::uint8_t* bytes, std::size_t count,
                    float zero, float scale, float* out)
{
    const auto load =
        format.big_endian ? loader<order::big>(format) : loader<order::little>(format);
    load(bytes, count, zero, scale, out);
}

} // namespace gr::sparseais::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::io {

HWY_EXPORT(convert_values);

namespace {

using boost::endian::order;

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
            if (layout.second != 3)
                formats[name + "_be"] = {complex, layout.first, layout.second, true};
            if (layout.second == 1)
                formats[name] = formats[name + "_le"];
        }
    }
    formats["cs8"] = formats["ci8"];
    formats["cs16"] = formats["ci16_le"];
    formats["cf32"] = formats["cf32_le"];
    formats["s16"] = formats["ri16_le"];
    formats["f32"] = formats["rf32_le"];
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
    const auto convert = HWY_DYNAMIC_DISPATCH(convert_values);
    convert(*this, bytes, samples * values_per_sample(), zero, 1 / half_range, out);
}

} // namespace gr::sparseais::io
#endif
