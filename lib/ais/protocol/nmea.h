// SPDX-License-Identifier: GPL-3.0-or-later
// Between a payload and its AIVDM sentences.
#pragma once

#include "ais/protocol/air.h"

#include <string>
#include <string_view>

namespace gr::sparseais::ais {

/// Of the text between a sentence's first character and its '*'.
std::string checksum(std::string_view body);
/// Whether `given` starts with that checksum, in either case.
bool checksum_holds(std::string_view body, std::string_view given);

/// What a sentence can say of a message, and the air cannot.
struct NmeaForm {
    /// VDO, not VDM: a transponder's own report.
    bool own_ship = false;
    /// Bits of the payload's last byte that are no part of the message.
    int spare_bits = 0;
};

class NmeaWriter {
public:
    /// A `station` goes into a tag block ahead of each sentence. Throws std::invalid_argument
    /// unless it is at most 15 letters, digits, '-', '_' or '.'.
    explicit NmeaWriter(std::string station = "");

    /// The sentences of one message, without line ends. A positive `unix_time` goes into the tag
    /// block, in whole seconds. A `channel` of 0 leaves that field empty.
    std::vector<std::string> sentences(const Payload& payload, char channel, double unix_time = 0,
                                       NmeaForm form = {});

private:
    std::string station_;
    int sequence_id_ = 0;
};

struct NmeaMessage {
    /// Padded with zero bits to whole bytes, as a transmitter pads it.
    Payload payload;
    /// 'A' to 'D', or 0 where the sentence names none.
    char channel = 0;
};

/// The messages of the VDM and VDO sentences in `text`, in the order in which they end. Skips tag
/// blocks, other sentences, lines that start with '#', and whatever a logger put around a sentence.
/// A damaged sentence or an incomplete message is described in `faults`, with its line number, or
/// throws std::invalid_argument if that is null.
std::vector<NmeaMessage> read_nmea(std::string_view text,
                                   std::vector<std::string>* faults = nullptr);

} // namespace gr::sparseais::ais
