// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>

namespace gr::sparseais::ais {

/// What has come in so far. The difference of two gives any window.
struct InputTotals {
    /// Samples that were no usable number.
    std::uint64_t invalid = 0;
    /// Samples that were looked at; those of them at the converter's limit; those in a block where
    /// nothing changed.
    std::uint64_t watched = 0, clipped = 0, dead = 0;
    /// Of the watched samples.
    double energy = 0;

    void operator+=(const InputTotals& other)
    {
        invalid += other.invalid;
        watched += other.watched;
        clipped += other.clipped;
        dead += other.dead;
        energy += other.energy;
    }
};

} // namespace gr::sparseais::ais
