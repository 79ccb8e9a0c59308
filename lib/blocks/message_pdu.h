// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/logs/log_message.h"

#include <pmt/pmt.h>

#include <unordered_map>

namespace gr::sparseais {

/// Makes the burst PDU of a message from a log: no samples, and no key for what was not measured.
class MessagePacker {
public:
    /// `station` is for messages that name none.
    explicit MessagePacker(const std::string& station);

    pmt::pmt_t pdu(const ais::LogMessage& message);

private:
    const pmt::pmt_t& shared_entries(const std::string& station);

    /// By station, the end of the dictionary, which its messages share.
    std::unordered_map<std::string, pmt::pmt_t> shared_;
};

} // namespace gr::sparseais
