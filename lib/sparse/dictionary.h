// SPDX-License-Identifier: GPL-3.0-or-later
// A learnt dictionary as it is stored: a short header and 8-bit atoms.
#pragma once

#include "sparse/entropy.h"
#include "sparse/omp.h"
#include "sparse/waveform.h"

namespace gr::sparseais::sparse {

/// The two kinds of atom: a piece of waveform, and the paper's vector of one level per data bit.
constexpr std::size_t piece_length = 16;
constexpr std::size_t paper_length = 168;
constexpr std::size_t max_stored_atoms = 1 << 14;

class Dictionary {
public:
    /// Throws std::invalid_argument, naming the fault, unless `stored` is a dictionary.
    explicit Dictionary(Bytes stored);

    /// Rounds atoms of either kind to what can be stored. The paper's atoms are real.
    static Bytes store(Columns<Complex> atoms);

    const Bytes& stored() const { return stored_; }
    /// Each of unit norm.
    Columns<Complex> atoms() const { return {atoms_.data(), length_, atoms_.size() / length_}; }
    const Pursuit<Complex>& pursuit() const { return pursuit_; }

    /// Transfers an atom's number.
    int transfer(Coder& coder, int atom) const;

private:
    Bytes stored_;
    std::size_t length_;
    Waveform atoms_;
    Pursuit<Complex> pursuit_;
};

} // namespace gr::sparseais::sparse
