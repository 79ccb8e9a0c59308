// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/audio/search.h"

namespace gr::sparseais::ais::audio {

/// Reads bursts by turns of search and channel fit, and remembers the channel of those that decode.
class Decoder {
public:
    /// `levels` may have any scale, offset and polarity. The reading is empty unless it decodes.
    Reading decode(BitLevels levels, const Symbols& preamble);

private:
    Reading refine(const BitLevels& levels, const Symbols& preamble, const Evidence& start);

    Evidence learnt_;
};

} // namespace gr::sparseais::ais::audio
