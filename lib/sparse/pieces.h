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
        /// The weight's magnitude, in steps from the last piece's.
        int level = 0;
        /// The weight's phase, in steps from the one that would continue the last piece.
        int phase = 0;
        /// A second atom, or -1. Its part at right angles to the first is added.
        int rival = -1;
        /// How much of that part, relative to the first atom's weight.
        Steps share;
    };

    /// In half dB.
    int level_step = 1;
    /// A turn has 2 to this power steps.
    int phase_bits = 6;
    std::vector<Piece> pieces;

    Pieces() = default;
    /// One atom for each piece. Where `noise`, the variance of a sample, leaves the choice in
    /// doubt, the runner-up is kept too, so that a decoder can weigh both.
    Pieces(const Waveform& samples, const Dictionary& dictionary, float noise);

    /// Drops the second atom that matters least. False if there is none.
    bool drop_rival();

    void transfer(Coder& coder, const Dictionary& dictionary, std::size_t length);
    Waveform rebuild(const Dictionary& dictionary, std::size_t length) const;

private:
    /// The pieces that have a second atom, the most doubtful first.
    std::vector<std::size_t> doubtful_;
};

} // namespace gr::sparseais::sparse
