// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/nmea.h"

namespace gr::sparseais::ais {

/// A message from a log or a feed: a burst without samples.
struct LogMessage : NmeaMessage {
    NmeaForm form;
    /// Who heard it, if the line says.
    std::string station;
    /// Seconds from the log's first message.
    double toa_s = 0;
    /// 0 if nothing dates it.
    std::int64_t unix_ns = 0;
    double clock_sigma_s = 0;
};

} // namespace gr::sparseais::ais
