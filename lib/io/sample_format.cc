// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_format.h"

#include <boost/endian/conversion.hpp>

#include <cstring>
#include <map>
#include <stdexcept>
#include <tuple>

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

// SoapySDR's and rtl_433's, UHD's, NumPy's, and for audio FFmpeg's. All are little-endian.
constexpr std::pair<const char*, const char*> aliases[] = {
    {"cs8", "ci8"},         {"cs16", "ci16_le"},      {"cs32", "ci32_le"},
    {"sc8", "ci8"},         {"sc16", "ci16_le"},      {"fc32", "cf32_le"},
    {"fc64", "cf64_le"},    {"complex64", "cf32_le"}, {"complex128", "cf64_le"},
    {"cfile", "cf32_le"},   {"s16", "ri16_le"},       {"f32", "rf32_le"},
    {"s16le", "ri16_le"},   {"f32le", "rf32_le"},     {"int16", "ri16_le"},
    {"float32", "rf32_le"},
};

std::map<std::string, SampleFormat> formats_by_name()
{
    using Kind = SampleFormat::Kind;
    const std::map<std::string, std::tuple<Kind, int, int>> values = {
        {"f64", {Kind::floating, 8, 0}},         {"f32", {Kind::floating, 4, 0}},
        {"i32", {Kind::signed_integer, 4, 0}},   {"i24", {Kind::signed_integer, 3, 0}},
        {"i16", {Kind::signed_integer, 2, 0}},   {"i8", {Kind::signed_integer, 1, 0}},
        {"u32", {Kind::unsigned_integer, 4, 0}}, {"u16", {Kind::unsigned_integer, 2, 0}},
        {"u8", {Kind::unsigned_integer, 1, 0}},  {"i24in32", {Kind::signed_integer, 4, 8}},
    };
    std::map<std::string, SampleFormat> formats;
    const auto add = [&](const std::string& name, SampleFormat format) {
        auto& [key, stored] = *formats.emplace(name, format).first;
        stored.name = key.c_str();
    };
    for (const auto& [value, layout] : values) {
        const auto [kind, bytes, spare_bits] = layout;
        for (const bool complex : {true, false}) {
            const std::string name = (complex ? "c" : "r") + value;
            add(name + "_le", {complex, kind, bytes, false, spare_bits});
            if (bytes != 3)
                add(name + "_be", {complex, kind, bytes, true, spare_bits});
            formats[name] = formats[name + "_le"];
        }
    }
    for (const auto& [alias, name] : aliases)
        formats[alias] = formats.at(name);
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
    const float half_range =
        kind == Kind::floating ? 1 : 1ull << (8 * value_bytes - spare_bits - 1);
    const float zero = kind == Kind::unsigned_integer ? half_range - 0.5f : 0;
    const auto convert = HWY_DYNAMIC_DISPATCH(convert_values);
    convert(*this, bytes, samples * values_per_sample(), zero, 1 / half_range, out);
}

} // namespace gr::sparseais::io
#endif
