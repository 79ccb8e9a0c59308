// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/message_pdu.h"

#include "ais/burst.h"
#include "ais/protocol/channels.h"
#include "ais/protocol/frame.h"

namespace gr::sparseais {
namespace {

// GNU Radio never frees a symbol, so a feed must not bring names without end.
constexpr std::size_t most_stations = 20'000;
// A prime, above the count of ships that a country's network hears.
constexpr std::size_t ship_places = 8191;

pmt::pmt_t entries_for(const std::string& station)
{
    const pmt::pmt_t dict = pmt::acons(pmt::intern("crc_ok"), pmt::PMT_T, pmt::make_dict());
    return pmt::acons(pmt::intern("station"), pmt::intern(station), dict);
}

} // namespace

MessagePacker::MessagePacker(const std::string& station)
    : stations_{{"", entries_for(station)}}, ships_(ship_places)
{
    for (const ais::Channel& channel : ais::channel_table)
        channels_[channel.letter] =
            pmt::cons(pmt::intern("channel"), pmt::intern({channel.letter}));
}

pmt::pmt_t MessagePacker::pdu(const ais::LogMessage& message)
{
    static const pmt::pmt_t own_ship = pmt::intern("own_ship"),
                            spare_bits = pmt::intern("spare_bits"),
                            payload = pmt::intern("payload"),
                            no_samples = pmt::make_c32vector(0, 0);
    pmt::pmt_t dict =
        pmt::dcons(mmsi_entry(ais::mmsi(message.payload)), time_and_station_entries(message));
    if (message.form.own_ship)
        dict = pmt::acons(own_ship, pmt::PMT_T, dict);
    if (message.form.spare_bits)
        dict = pmt::acons(spare_bits, pmt::from_long(message.form.spare_bits), dict);
    if (message.channel)
        dict = pmt::dcons(channels_.at(message.channel), dict);
    dict = pmt::acons(payload, pmt::init_u8vector(message.payload.size(), message.payload), dict);
    return pmt::cons(dict, no_samples);
}

const pmt::pmt_t& MessagePacker::station_entries(const std::string& station)
{
    if (const auto known = stations_.find(station); known != stations_.end())
        return known->second;
    return stations_.size() < most_stations ? stations_[station] = entries_for(station)
                                            : stations_[""];
}

const pmt::pmt_t& MessagePacker::time_and_station_entries(const ais::LogMessage& message)
{
    static const pmt::pmt_t toa_s = pmt::intern("toa_s"), unix_ns = pmt::intern("unix_ns"),
                            unix_time = pmt::intern("unix_time"),
                            clock_sigma_s = pmt::intern("clock_sigma_s");
    const pmt::pmt_t& station = station_entries(message.station);
    const bool same_sigma = last_.sigma_entry && last_.clock_sigma_s == message.clock_sigma_s;
    if (same_sigma && last_.station_entries == &station && last_.toa_s == message.toa_s &&
        last_.unix_ns == message.unix_ns)
        return last_.entries;

    const pmt::pmt_t sigma =
        same_sigma ? last_.sigma_entry
                   : pmt::cons(clock_sigma_s, pmt::from_double(message.clock_sigma_s));
    pmt::pmt_t dict = pmt::acons(toa_s, pmt::from_double(message.toa_s), station);
    if (message.unix_ns) {
        ais::Burst dated;
        dated.unix_ns = message.unix_ns;
        dict = pmt::acons(unix_ns, pmt::from_uint64(message.unix_ns), pmt::dcons(sigma, dict));
        dict = pmt::acons(unix_time, pmt::from_double(dated.unix_time()), dict);
    }
    last_ = {&station, message.toa_s, message.clock_sigma_s, message.unix_ns, dict, sigma};
    return last_.entries;
}

const pmt::pmt_t& MessagePacker::mmsi_entry(std::uint32_t mmsi)
{
    static const pmt::pmt_t key = pmt::intern("mmsi");
    auto& [known, entry] = ships_[mmsi % ship_places];
    if (!entry || known != mmsi) {
        known = mmsi;
        entry = pmt::cons(key, pmt::from_long(mmsi));
    }
    return entry;
}

} // namespace gr::sparseais
