// SPDX-License-Identifier: GPL-3.0-or-later
// An orthonormal lapped transform (the MDCT with a sine window), on I and Q alike.
#pragma once

#include "sparse/waveform.h"

namespace gr::sparseais::sparse {

/// Samples in a block, and bins in its spectrum. Bin k lies at plus and minus (k + 1/2) / 64 of
/// the sample rate.
constexpr std::size_t block_size = 32;

/// Pads with zeros to whole blocks. Gives one block's bins after another.
Waveform to_local_cosines(Waveform samples);
Waveform from_local_cosines(const Waveform& bins);

} // namespace gr::sparseais::sparse
