// SPDX-License-Identifier: GPL-3.0-or-later
// What a predictor leaves, as whole steps of local cosines. Samples are in units of the step.
#pragma once

#include "sparse/entropy.h"
#include "sparse/local_cosine.h"

namespace gr::sparseais::sparse {

struct Residual {
    /// What a block holds, which sets the cost of its bins and not their values.
    struct Block {
        /// Bins from here up are zero.
        int band = 0;
        /// How far a signal stands above the noise, in 2 dB steps; 0 is noise alone.
        int level = 0;
        /// That signal's spectrum: GMSK, wider, or flat.
        int shape = 0;
    };

    /// The step grows by up to 9 dB towards the channel's edges, where errors matter least.
    bool tilted = false;
    /// The noise variance of a bin's real part.
    int noise_db = 0;
    /// The usual band.
    int band = 0;
    std::vector<Block> blocks;
    std::vector<Steps> bins;

    Residual() = default;
    /// Keeps `usual_band` bins of each block, and more where they stand well above the noise.
    Residual(const Waveform& samples, int noise_db, int usual_band, bool tilted);

    void transfer(Coder& coder, std::size_t length);
    Waveform rebuild(std::size_t length) const;
};

} // namespace gr::sparseais::sparse
