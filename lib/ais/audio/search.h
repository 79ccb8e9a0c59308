// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/audio/channel.h"

namespace gr::sparseais::ais::audio {

struct Reading {
    /// From the first training bit: the payload's if there is one, or else the likeliest.
    Symbols symbols;
    /// Empty unless a likely enough sequence has a right CRC.
    Payload payload;
};

/// Follows the `width` likeliest sequences from the end of `preamble` to their closing flag.
Reading search(const BitLevels& levels, const Symbols& preamble, const Channel& channel, int width);

} // namespace gr::sparseais::ais::audio
