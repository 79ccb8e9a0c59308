// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/acquisition/synchroniser.h"

#include <cmath>

namespace gr::sparseais::ais {

struct PreambleMatch {
    /// The index of the first training symbol.
    int start = 0;
    int first_symbol = 1, first_training_bit = 0;
    /// Wrong symbols. Those near the start count less, since another burst often spoils them.
    float faults = INFINITY;

    /// Gives `sync`, which lay at symbol `index`, this start and form. False if it had them.
    bool adopt(Sync& sync, int index) const
    {
        const bool same = start == index && sync.first_symbol == first_symbol &&
                          sync.first_training_bit == first_training_bit;
        sync.at += in_samples(start - index);
        sync.first_symbol = first_symbol;
        sync.first_training_bit = first_training_bit;
        return !same;
    }
};

/// The best preamble that starts from index 0 to `last_start`.
inline PreambleMatch match_preamble(const Symbols& symbols, int last_start)
{
    constexpr int early_bits = preamble_bits / 3;
    PreambleMatch best;
    for (const int first_symbol : {1, -1})
        for (const int first_bit : {0, 1}) {
            const Symbols preamble = preamble_symbols(first_symbol, first_bit);
            for (int start = 0; start <= last_start; ++start) {
                int quarters = 0;
                for (int k = 0; k < preamble_bits; ++k)
                    quarters += (symbols[start + k] != preamble[k]) * (k < early_bits       ? 1
                                                                       : k < 2 * early_bits ? 2
                                                                                            : 4);
                if (quarters / 4.0f < best.faults)
                    best = {start, first_symbol, first_bit, quarters / 4.0f};
            }
        }
    return best;
}

} // namespace gr::sparseais::ais
