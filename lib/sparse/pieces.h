// SPDX-License-Identifier: GPL-3.0-or-later
// A waveform as one dictionary atom per piece of 32 samples.
#pragma once

#include "sparse/dictionary.h"

namespace gr::sparseais::sparse {

/// Halves the rate and cuts pieces of `piece_length`, one after another. The last two are counted
/// from the end, so that a burst's last piece always holds its ramp down.
Waveform cut_pieces(const Waveform& samples);

struct Pieces {
    struct Piece {
        int atom = 0;
        /// Of the weight, in half dB.
        int level = 0;
        /// Of the weight, in 64ths of a turn.
        int phase = 0;
    };

    std::vector<Piece> pieces;

    Pieces() = default;
    Pieces(const Waveform& samples, const Dictionary& dictionary);

    void transfer(Coder& coder, const Dictionary& dictionary, std::size_t length);
    Waveform rebuild(const Dictionary& dictionary, std::size_t length) const;
};

} // namespace gr::sparseais::sparse
