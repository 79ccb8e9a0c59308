// SPDX-License-Identifier: GPL-3.0-or-later
// Which atom to give each piece of a noisy waveform.
#pragma once

#include "sparse/dictionary.h"

namespace gr::sparseais::sparse {

struct Choice {
    Match<Complex> best;
    /// The best atom that holds other bits, or -1.
    int rival = -1;
    /// How much more of the waveform's energy the best atom explains.
    float lead = 0;
};

/// Weighs `candidates` atoms for each piece by how well they fit it and join its neighbours'.
/// Pieces from `joined` on overlap others, and are judged alone.
std::vector<Choice> choose_atoms(Columns<Complex> pieces, const Dictionary& dictionary,
                                 std::size_t candidates, std::size_t joined);

} // namespace gr::sparseais::sparse
