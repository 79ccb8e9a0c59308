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

} // namespace gr::sparseais::dsp
