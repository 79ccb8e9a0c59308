// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/air.h"

namespace gr::sparseais::ais {

/// The share of its whole phase turn that a symbol has made, `t` bits after it starts.
double phase_pulse(double t, double bt);

/// Unit-power GMSK at `burst_rate`, laid out like a Burst's samples: sample
/// `lead_bits * samples_per_bit` lies `delay_bits` before the start of `symbols[0]`, and
/// `tail_bits` follow the last symbol. Outside the symbols the phase stands still.
Samples modulate(const Symbols& symbols, float h, float bt, float delay_bits = 0);

} // namespace gr::sparseais::ais
