// SPDX-License-Identifier: GPL-3.0-or-later
// What every detector takes and gives.
#pragma once

#include "ais/acquisition/synchroniser.h"
#include "ais/detection/fitted_burst.h"

namespace gr::sparseais::ais {

/// Both as Burst::noise_power, or 0 if unknown.
struct NoiseLevels {
    /// Measured between bursts. It tells noise from interference.
    float floor = 0;
    /// Samples that have been stored may have lost their noise, but not the errors that it made.
    float assumed = 0;
};

/// A start to detect from. Positions count from `stream`, which `available` samples follow.
struct Candidate {
    Input stream;
    int available;
    Sync sync;
    NoiseLevels noise;
};

struct Detection {
    /// The best guess, decoded or not. Empty for a false start, and while `need` is set.
    std::optional<FittedBurst> burst;
    /// If not 0, try again once this many samples are available.
    int need = 0;

    bool decoded() const { return burst && burst->decoded(); }
    /// Whether no other detector need be tried for now.
    bool settled() const { return need || decoded(); }
    static Detection wait_for(int samples) { return {std::nullopt, samples}; }
};

/// Bits from a preamble's start that a detector's first try needs: a slot, less its guard time.
constexpr int first_try_bits = slot_bits - 4;

} // namespace gr::sparseais::ais
