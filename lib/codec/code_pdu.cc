// SPDX-License-Identifier: GPL-3.0-or-later
#include "codec/code_pdu.h"

#include "blocks/burst_pdu.h"

#include <boost/crc.hpp>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdio>
#include <mutex>

namespace gr::sparseais::codec {
namespace {

// Longer text is no label, and would swell every record.
constexpr std::size_t max_note_bytes = 1024;

using Symbols = std::vector<pmt::pmt_t>;

Symbols symbols(std::initializer_list<const char*> names)
{
    Symbols interned;
    for (const char* name : names)
        interned.push_back(pmt::mp(name));
    return interned;
}

bool holds(const Symbols& symbols, const pmt::pmt_t& key)
{
    return std::find(symbols.begin(), symbols.end(), key) != symbols.end();
}

struct Keys {
    const pmt::pmt_t channel = pmt::mp("channel"), mmsi = pmt::mp("mmsi"),
                     dictionary = pmt::mp("dictionary"), run = pmt::mp("archive_run"),
                     crc_ok = pmt::mp("crc_ok");
    /// A burst's keys that lie beside the bytes, less the channel and the MMSI.
    const Symbols labels = symbols({"station", "toa_s", "toa_sigma_s", "sample", "unix_ns",
                                    "unix_time", "clock_sigma_s", "slot", "level_dbfs", "aided"});
    /// Those that the bytes hold, or that follow from them and the station's place.
    const Symbols coded = symbols({"freq_offset_hz", "snr_db", "noise_power", "h", "bt", "collided",
                                   "antennas", "response_variance", "sample_rate", "crc_ok",
                                   "claimed_bearing_deg", "claimed_range_m"});
};

const Keys& keys()
{
    static const Keys interned;
    return interned;
}

/// The dictionaries that a PDU may name. The newest few stay, for PDUs that outlast their maker.
class Catalogue {
public:
    pmt::pmt_t name_of(const SharedDictionary& dictionary)
    {
        const std::lock_guard lock(mutex_);
        for (const Entry& entry : entries_)
            if (entry.dictionary.lock() == dictionary)
                return entry.name;
        const auto is_gone = [](const Entry& entry) { return entry.dictionary.expired(); };
        entries_.erase(std::remove_if(entries_.begin(), entries_.end(), is_gone), entries_.end());
        boost::crc_32_type crc;
        crc.process_bytes(dictionary->stored().data(), dictionary->stored().size());
        char name[9];
        std::snprintf(name, sizeof name, "%08x", unsigned(crc.checksum()));
        newest_[added_++ % newest_.size()] = dictionary;
        return entries_.emplace_back(Entry{pmt::intern(name), dictionary}).name;
    }

    SharedDictionary find(const pmt::pmt_t& name)
    {
        const std::lock_guard lock(mutex_);
        for (const Entry& entry : entries_)
            if (auto dictionary = entry.dictionary.lock(); dictionary && entry.name == name)
                return dictionary;
        throw UnknownDictionary("a code needs the dictionary " + pmt::symbol_to_string(name) +
                                ": give this block the file that the encoder has");
    }

private:
    struct Entry {
        pmt::pmt_t name;
        std::weak_ptr<const sparse::Dictionary> dictionary;
    };

    std::mutex mutex_;
    std::vector<Entry> entries_;
    std::array<SharedDictionary, 8> newest_;
    std::size_t added_ = 0;
};

Catalogue& catalogue()
{
    static Catalogue known;
    return known;
}

template <class Visitor>
void for_each_entry(pmt::pmt_t dict, Visitor visit)
{
    for (; pmt::is_pair(dict); dict = pmt::cdr(dict))
        if (const pmt::pmt_t entry = pmt::car(dict); pmt::is_pair(entry))
            visit(pmt::car(entry), pmt::cdr(entry));
}

std::optional<Note> to_note(const pmt::pmt_t& value)
{
    if (pmt::is_bool(value))
        return pmt::to_bool(value);
    if (pmt::is_integer(value))
        return std::int64_t(pmt::to_long(value));
    if (pmt::is_uint64(value) && pmt::to_uint64(value) <= INT64_MAX)
        return std::int64_t(pmt::to_uint64(value));
    if (pmt::is_real(value) && std::isfinite(pmt::to_double(value)))
        return pmt::to_double(value);
    if (pmt::is_symbol(value) && pmt::symbol_to_string(value).size() <= max_note_bytes)
        return pmt::symbol_to_string(value);
    return {};
}

struct PackNote {
    pmt::pmt_t operator()(bool value) const { return pmt::from_bool(value); }
    pmt::pmt_t operator()(double value) const { return pmt::from_double(value); }
    pmt::pmt_t operator()(const std::string& value) const { return pmt::intern(value); }
    // A long has 32 bits on some boards.
    pmt::pmt_t operator()(std::int64_t value) const
    {
        return value > LONG_MAX ? pmt::from_uint64(value) : pmt::from_long(value);
    }
};

/// Takes from a PDU what a Burst has no place for.
void read_notes(const pmt::pmt_t& pdu, Code& code)
{
    const Keys& key = keys();
    bool has_channel = false;
    for_each_entry(pmt::car(pdu), [&](const pmt::pmt_t& name, const pmt::pmt_t& value) {
        if (name == key.channel)
            has_channel = true;
        else if (name == key.run && pmt::is_symbol(value))
            code.archive_run = pmt::symbol_to_string(value);
        else if (name == key.mmsi && pmt::is_integer(value) && !code.mmsi)
            code.mmsi = pmt::to_long(value);
        else if (name == key.mmsi || name == key.dictionary || holds(key.labels, name) ||
                 holds(key.coded, name))
            return;
        else if (auto note = to_note(value); note && pmt::is_symbol(name))
            code.notes.emplace(pmt::symbol_to_string(name), std::move(*note));
    });
    if (!has_channel)
        code.channel = 0;
}

pmt::pmt_t with_notes(pmt::pmt_t meta, const Code& code)
{
    for (const auto& [name, note] : code.notes)
        meta = pmt::acons(pmt::intern(name), std::visit(PackNote(), note), meta);
    if (!code.archive_run.empty())
        meta = pmt::acons(keys().run, pmt::intern(code.archive_run), meta);
    return meta;
}

} // namespace

void make_known(const SharedDictionary& dictionary) { catalogue().name_of(dictionary); }

pmt::pmt_t code_to_pdu(const Code& code)
{
    ais::Burst labels;
    copy_labels(code, labels);
    pmt::pmt_t meta = pmt::make_dict();
    for_each_entry(pmt::car(to_pdu(labels)), [&](const pmt::pmt_t& name, const pmt::pmt_t& value) {
        if (holds(keys().labels, name) || (name == keys().channel && code.channel))
            meta = pmt::acons(name, value, meta);
    });
    if (code.mmsi)
        meta = pmt::acons(keys().mmsi, pmt::from_long(*code.mmsi), meta);
    if (code.dictionary)
        meta = pmt::acons(keys().dictionary, catalogue().name_of(code.dictionary), meta);
    return pmt::cons(with_notes(meta, code), pmt::init_u8vector(code.data.size(), code.data));
}

Code code_from_pdu(const pmt::pmt_t& pdu)
{
    if (!pmt::is_pair(pdu) || !pmt::is_dict(pmt::car(pdu)) || !pmt::is_u8vector(pmt::cdr(pdu)))
        throw std::invalid_argument("a sparse code is a PDU: a dictionary paired with bytes");
    Code code;
    code.data = pmt::u8vector_elements(pmt::cdr(pdu));
    copy_labels(from_pdu(pdu, false), code);
    if (!std::isfinite(code.toa_s))
        throw std::invalid_argument("a sparse code's time is not a number");
    read_notes(pdu, code);
    const auto dictionary = pmt::dict_ref(pmt::car(pdu), keys().dictionary, pmt::PMT_NIL);
    if (pmt::is_symbol(dictionary))
        code.dictionary = catalogue().find(dictionary);
    // PDUs that an earlier release stored hold the atoms themselves.
    else if (pmt::is_u8vector(dictionary))
        code.dictionary = std::make_shared<sparse::Dictionary>(pmt::u8vector_elements(dictionary));
    return code;
}

Code encode_pdu(const pmt::pmt_t& pdu, Mode mode, const SharedDictionary& dictionary)
{
    Code code = encode(from_pdu(pdu), mode, dictionary);
    const auto mmsi = code.mmsi;
    read_notes(pdu, code);
    // The bits say who sent it, whatever the PDU claims.
    code.mmsi = mmsi;
    return code;
}

pmt::pmt_t decode_to_pdu(const Code& code, bool with_samples)
{
    const ais::Burst burst = decode(code, with_samples);
    const pmt::pmt_t pdu = to_pdu(burst);
    // A log says nothing of `aided` and `collided`.
    const bool is_logged = std::isnan(burst.h);
    const auto is_invented = [&](const pmt::pmt_t& name, const pmt::pmt_t& value) {
        return name == keys().channel ? !code.channel
                                      : is_logged && value == pmt::PMT_F && name != keys().crc_ok;
    };
    pmt::pmt_t meta = pmt::car(pdu);
    if (is_logged || !code.channel) {
        meta = pmt::make_dict();
        for_each_entry(pmt::car(pdu), [&](const pmt::pmt_t& name, const pmt::pmt_t& value) {
            if (!is_invented(name, value))
                meta = pmt::acons(name, value, meta);
        });
    }
    return pmt::cons(with_notes(meta, code), pmt::cdr(pdu));
}

} // namespace gr::sparseais::codec
