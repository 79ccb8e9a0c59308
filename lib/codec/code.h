// SPDX-License-Identifier: GPL-3.0-or-later
// A burst as a sparse code. docs/archive.md states the format.
#pragma once

#include "ais/burst.h"
#include "sparse/dictionary.h"

#include <optional>
#include <string>

namespace gr::sparseais::codec {

using SharedDictionary = std::shared_ptr<const sparse::Dictionary>;

constexpr std::size_t max_length = 8192;
constexpr std::size_t max_antennas = 64;

enum class Mode { faithful, dictionary, paper };

/// What the locator said of a burst.
struct Notes {
    std::optional<double> bearing_deg;
    std::optional<double> bearing_sigma_deg;
    std::optional<std::string> position_check;
};

/// The coded bytes, and beside them what one searches by.
struct Code {
    sparse::Bytes data;
    /// Null unless `data` refers to its atoms.
    SharedDictionary dictionary;
    char channel = 'A';
    double toa_s = 0;
    double unix_time = 0;
    std::optional<std::int64_t> mmsi;
    Notes notes;
};

/// Throws std::invalid_argument if the burst passes a limit, or the dictionary is for another mode.
/// The faithful mode can do without one.
Code encode(const ais::Burst& burst, Mode mode, const SharedDictionary& dictionary);

/// The burst has one antenna's worth of samples, and a response for every antenna. Without
/// `with_samples` only the start of the code is read. Throws std::invalid_argument on damage.
ais::Burst decode(const Code& code, bool with_samples);

Mode mode_of(const Code& code);

/// What `encode` would code with atoms in this mode, one vector after another.
ais::Samples training_vectors(const ais::Burst& burst, Mode mode);

} // namespace gr::sparseais::codec
