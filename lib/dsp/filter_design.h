// SPDX-License-Identifier: GPL-3.0-or-later
// Kaiser-windowed low-pass filters. Frequencies are in cycles per input sample.
#pragma once

#include "dsp/vector_ops.h"

namespace gr::sparseais::dsp {

/// Taps for `halve` that keep +-`protected_band` free of aliases.
std::vector<float> half_band_taps(double protected_band);

/// Row 0 is centred on tap length / 2 - 1.
FilterBank resampling_bank(double pass, double stop);

/// `length` taps, an even count, centred `delay` samples after tap length / 2 - 1.
std::vector<float> low_pass_taps(int length, double cutoff, double delay, double attenuation_db);

/// Taps for `filter` that read between two samples: centred `delay`, from 0 to 1, after tap
/// delay_length / 2 - 1.
constexpr int delay_length = 8;
const std::vector<float>& delay_taps(double delay);

} // namespace gr::sparseais::dsp
