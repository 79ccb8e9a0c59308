// SPDX-License-Identifier: GPL-3.0-or-later
#include "codec/code_pdu.h"

#include "blocks/burst_pdu.h"

#include <cmath>

namespace gr::sparseais::codec {
namespace {

struct Keys {
    const pmt::pmt_t channel = pmt::mp("channel"), toa = pmt::mp("toa_s"),
                     time = pmt::mp("unix_time"), mmsi = pmt::mp("mmsi"),
                     dictionary = pmt::mp("dictionary"), bearing = pmt::mp("bearing_deg"),
                     sigma = pmt::mp("bearing_sigma_deg"), check = pmt::mp("position_check");
};

const Keys& keys()
{
    static const Keys interned;
    return interned;
}

/// Every code of a stream shares one dictionary, which is too large to copy or parse for each.
thread_local struct {
    SharedDictionary parsed;
    pmt::pmt_t packed;
} last;

pmt::pmt_t pack(const SharedDictionary& dictionary)
{
    if (dictionary != last.parsed)
        last = {dictionary, pmt::init_u8vector(dictionary->stored().size(), dictionary->stored())};
    return last.packed;
}

SharedDictionary unpack(const pmt::pmt_t& packed)
{
    if (!last.packed || !pmt::equal(packed, last.packed))
        last = {std::make_shared<sparse::Dictionary>(pmt::u8vector_elements(packed)), packed};
    return last.parsed;
}

pmt::pmt_t lookup(const pmt::pmt_t& pdu, const pmt::pmt_t& key)
{
    return pmt::dict_ref(pmt::car(pdu), key, pmt::PMT_NIL);
}

std::optional<double> number(const pmt::pmt_t& value)
{
    if (pmt::is_real(value) && std::isfinite(pmt::to_double(value)))
        return pmt::to_double(value);
    return {};
}

} // namespace

pmt::pmt_t code_to_pdu(const Code& code)
{
    pmt::pmt_t meta = pmt::make_dict();
    meta = pmt::acons(keys().channel, pmt::mp(std::string(1, code.channel)), meta);
    meta = pmt::acons(keys().toa, pmt::from_double(code.toa_s), meta);
    meta = pmt::acons(keys().time, pmt::from_double(code.unix_time), meta);
    if (code.mmsi)
        meta = pmt::acons(keys().mmsi, pmt::from_long(*code.mmsi), meta);
    if (code.dictionary)
        meta = pmt::acons(keys().dictionary, pack(code.dictionary), meta);
    return with_notes(pmt::cons(meta, pmt::init_u8vector(code.data.size(), code.data)), code.notes);
}

Code code_from_pdu(const pmt::pmt_t& pdu)
{
    if (!pmt::is_pair(pdu) || !pmt::is_dict(pmt::car(pdu)) || !pmt::is_u8vector(pmt::cdr(pdu)))
        throw std::invalid_argument("a sparse code is a PDU: a dictionary paired with bytes");
    const ais::Burst labels = from_pdu(pdu, false);
    if (!std::isfinite(labels.toa_s))
        throw std::invalid_argument("a sparse code's time is not a number");
    Code code{pmt::u8vector_elements(pmt::cdr(pdu)),
              nullptr,
              labels.channel,
              labels.toa_s,
              labels.unix_time(),
              {},
              read_notes(pdu)};
    if (const auto mmsi = lookup(pdu, keys().mmsi); pmt::is_integer(mmsi))
        code.mmsi = pmt::to_long(mmsi);
    if (const auto dictionary = lookup(pdu, keys().dictionary); pmt::is_u8vector(dictionary))
        code.dictionary = unpack(dictionary);
    return code;
}

Notes read_notes(const pmt::pmt_t& pdu)
{
    Notes notes{number(lookup(pdu, keys().bearing)), number(lookup(pdu, keys().sigma)), {}};
    if (const auto check = lookup(pdu, keys().check); pmt::is_symbol(check))
        notes.position_check = pmt::symbol_to_string(check);
    return notes;
}

pmt::pmt_t with_notes(const pmt::pmt_t& pdu, const Notes& notes)
{
    pmt::pmt_t meta = pmt::car(pdu);
    if (notes.bearing_deg)
        meta = pmt::acons(keys().bearing, pmt::from_double(*notes.bearing_deg), meta);
    if (notes.bearing_sigma_deg)
        meta = pmt::acons(keys().sigma, pmt::from_double(*notes.bearing_sigma_deg), meta);
    if (notes.position_check)
        meta = pmt::acons(keys().check, pmt::mp(*notes.position_check), meta);
    return pmt::cons(meta, pmt::cdr(pdu));
}

} // namespace gr::sparseais::codec
