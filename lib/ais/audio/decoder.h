// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/audio/search.h"

namespace gr::sparseais::ais::audio {

/// Takes out the scale, offset and polarity that the preamble shows.
void normalise(BitLevels& levels, const Symbols& preamble);

/// Reads bursts by turns of search and channel fit, and remembers the channel of those that decode.
class Decoder {
public:
    /// `levels` are normalised. The reading is empty unless it decodes.
    Reading decode(const BitLevels& levels, const Symbols& preamble);
    const Evidence& learnt() const { return learnt_; }

private:
    Reading refine(const BitLevels& levels, const Symbols& preamble, const Evidence& start);

    Evidence learnt_;
};

} // namespace gr::sparseais::ais::audio
