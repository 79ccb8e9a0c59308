// SPDX-License-Identifier: GPL-3.0-or-later
// Orthogonal matching pursuit, for float, double and their complex kinds.
#pragma once

#include "sparse/scalar.h"
#include "sparse/simd.h"

#include <cstdint>
#include <vector>

namespace gr::sparseais::sparse {

constexpr std::size_t max_atoms = 1 << 20;

/// Vectors of one length, one after another.
template <class Scalar>
struct Columns {
    const Scalar* data;
    std::size_t length;
    std::size_t count;

    const Scalar* operator[](std::size_t column) const { return data + column * length; }
};

/// Compressed sparse columns: signal s uses entries `starts[s]` up to `starts[s + 1]`, in rising
/// order of atom.
template <class Scalar>
struct Codes {
    std::vector<std::int64_t> starts{0};
    std::vector<std::int32_t> atoms;
    std::vector<Scalar> weights;
};

template <class Scalar>
struct Match {
    int atom;
    Scalar weight;
};

/// Scales `in` to unit norm, or to zero, and gives the norm that it had. Right at any scale.
/// Throws std::invalid_argument if it is not finite.
template <class Real>
Real normalise(const Real* in, std::size_t length, Real* out);

/// A dictionary made ready for pursuit. Its atoms may have any norm; zero ones are never chosen.
template <class Scalar>
class Pursuit {
public:
    explicit Pursuit(Columns<Scalar> atoms);

    /// Gives each signal `nonzero` atoms, or fewer once its squared residual is at most
    /// `tolerance` or no atom can lower it. Safe to call from several threads.
    Codes<Scalar> code(Columns<Scalar> signals, std::size_t nonzero, double tolerance = 0) const;

    /// For each atom, its largest squared correlation with an atom of higher `rank`.
    std::vector<RealOf<Scalar>> likeness(const std::vector<RealOf<Scalar>>& rank) const;

    /// For each signal in turn, the `count` atoms that fit it best alone, with their weights.
    std::vector<Match<Scalar>> shortlist(Columns<Scalar> signals, std::size_t count) const;

private:
    using Real = RealOf<Scalar>;
    class Gram;
    class Search;

    /// A row of `row_` per signal: real parts, then from `plane_` on imaginary parts.
    void correlate(const Real* signals, std::size_t count, Real* out) const;

    Scalar entry(const Real* row, std::size_t atom) const
    {
        if constexpr (parts<Scalar> == 2)
            return {row[atom], row[plane_ + atom]};
        else
            return row[atom];
    }

    std::size_t length_, count_, depth_, plane_, row_;
    std::vector<Real> norms_;
    Aligned<Real> unit_atoms_, packed_;
};

} // namespace gr::sparseais::sparse
