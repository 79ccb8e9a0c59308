// SPDX-License-Identifier: GPL-3.0-or-later
// A known waveform's complex gain as it fades and wanders. Samples are in units of the step.
#pragma once

#include "sparse/entropy.h"
#include "sparse/waveform.h"

namespace gr::sparseais::sparse {

/// A waveform of unit magnitude that is known over `groups` groups of samples from `first`.
struct Reference {
    static constexpr std::size_t group_size = 4;

    Waveform samples;
    std::size_t first;
    std::size_t groups;
};

/// The first terms of the gain's cosine series.
struct GainTrack {
    std::vector<Steps> terms;

    GainTrack() = default;
    /// Keeps the terms that cost less than they save. `noise` is the variance of a sample.
    GainTrack(const Waveform& samples, const Reference& reference, float noise);

    void transfer(Coder& coder);
    /// The reference under this gain, fading out either side of where it is known.
    Waveform rebuild(const Reference& reference, std::size_t length) const;
};

} // namespace gr::sparseais::sparse
