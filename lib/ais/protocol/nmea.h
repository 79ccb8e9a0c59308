// SPDX-License-Identifier: GPL-3.0-or-later
// Between a payload and its AIVDM sentences.
#pragma once

#include "ais/protocol/air.h"

#include <string>
#include <string_view>

namespace gr::sparseais::ais {

class NmeaWriter {
public:
    /// A `station` goes into a tag block ahead of each sentence. Throws std::invalid_argument
    /// unless it is at most 15 letters, digits, '-', '_' or '.'.
    explicit NmeaWriter(std::string station = "");

    /// The sentences of one message, without line ends. A positive `unix_time` goes into the tag
    /// block, in whole seconds. The air carries whole bytes, so there are 0, 2 or 4 fill bits.
    std::vector<std::string> sentences(const Payload& payload, char channel, double unix_time = 0);

private:
    std::string station_;
    int sequence_id_ = 0;
};

struct NmeaMessage {
    /// Padded with zero bits to whole bytes, as a transmitter pads it.
    Payload payload;
    /// 'A', 'B', or 0 where the sentence names neither.
    char channel = 0;
};

/// The messages of the VDM and VDO sentences in `text`, in the order in which they end. Skips tag
/// blocks, other sentences, lines that start with '#', and whatever a logger put around a sentence.
/// A damaged sentence or an incomplete message is described in `faults`, with its line number, or
/// throws std::invalid_argument if that is null.
std::vector<NmeaMessage> read_nmea(std::string_view text,
                                   std::vector<std::string>* faults = nullptr);

} // namespace gr::sparseais::ais
