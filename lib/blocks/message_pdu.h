// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/logs/log_message.h"

#include <pmt/pmt.h>

#include <map>
#include <unordered_map>

namespace gr::sparseais {

/// Makes the burst PDU of a message from a log: no samples, and no key for what was not measured.
class MessagePacker {
public:
    /// `station` is for messages that name none.
    explicit MessagePacker(const std::string& station);

    pmt::pmt_t pdu(const ais::LogMessage& message);

private:
    /// A dictionary is a list, so messages can share its end and its entries. Allocating them is
    /// most of what a message costs.
    struct Shared {
        const pmt::pmt_t* station_entries = nullptr;
        double toa_s = 0, clock_sigma_s = 0;
        std::int64_t unix_ns = 0;
        pmt::pmt_t entries, sigma_entry;
    };

    const pmt::pmt_t& station_entries(const std::string& station);
    const pmt::pmt_t& time_and_station_entries(const ais::LogMessage& message);
    const pmt::pmt_t& mmsi_entry(std::uint32_t mmsi);

    std::unordered_map<std::string, pmt::pmt_t> stations_;
    Shared last_;
    std::map<char, pmt::pmt_t> channels_;
    /// Each place holds the last MMSI that fell on it.
    std::vector<std::pair<std::uint32_t, pmt::pmt_t>> ships_;
};

} // namespace gr::sparseais
