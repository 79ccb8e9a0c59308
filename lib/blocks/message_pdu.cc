// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/message_pdu.h"

#include "ais/burst.h"
#include "ais/protocol/frame.h"

namespace gr::sparseais {
namespace {

// GNU Radio never frees a symbol, so a feed must not bring names without end.
constexpr std::size_t most_stations = 20'000;

pmt::pmt_t entries_for(const std::string& station)
{
    const pmt::pmt_t dict = pmt::acons(pmt::intern("crc_ok"), pmt::PMT_T, pmt::make_dict());
    return pmt::acons(pmt::intern("station"), pmt::intern(station), dict);
}

} // namespace

MessagePacker::MessagePacker(const std::string& station) : shared_{{"", entries_for(station)}} {}

pmt::pmt_t MessagePacker::pdu(const ais::LogMessage& message)
{
    using pmt::intern;
    static const pmt::pmt_t toa_s = intern("toa_s"), mmsi = intern("mmsi"),
                            unix_ns = intern("unix_ns"), unix_time = intern("unix_time"),
                            clock_sigma_s = intern("clock_sigma_s"), channel = intern("channel"),
                            own_ship = intern("own_ship"), spare_bits = intern("spare_bits"),
                            payload = intern("payload"), no_samples = pmt::make_c32vector(0, 0);

    pmt::pmt_t dict = shared_entries(message.station);
    const auto add = [&dict](const pmt::pmt_t& key, const pmt::pmt_t& value) {
        dict = pmt::acons(key, value, dict);
    };
    add(toa_s, pmt::from_double(message.toa_s));
    add(mmsi, pmt::from_long(ais::mmsi(message.payload)));
    if (message.unix_ns) {
        add(clock_sigma_s, pmt::from_double(message.clock_sigma_s));
        add(unix_ns, pmt::from_uint64(message.unix_ns));
        ais::Burst dated;
        dated.unix_ns = message.unix_ns;
        add(unix_time, pmt::from_double(dated.unix_time()));
    }
    if (message.form.own_ship)
        add(own_ship, pmt::PMT_T);
    if (message.form.spare_bits)
        add(spare_bits, pmt::from_long(message.form.spare_bits));
    if (message.channel)
        add(channel, intern({message.channel}));
    add(payload, pmt::init_u8vector(message.payload.size(), message.payload));
    return pmt::cons(dict, no_samples);
}

const pmt::pmt_t& MessagePacker::shared_entries(const std::string& station)
{
    if (const auto known = shared_.find(station); known != shared_.end())
        return known->second;
    return shared_.size() < most_stations ? shared_[station] = entries_for(station) : shared_[""];
}

} // namespace gr::sparseais
