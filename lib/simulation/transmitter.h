// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simulation/signals.h"

#include <gnuradio/sparseais/scene.h>

namespace gr::sparseais::ais {

/// From the first training bit to the end of the closing flag.
Symbols line_symbols(const Transmission& sent);

/// Unit-power GMSK between its ramps, with the scene's fading and wander. It starts `ramp_bits`
/// before the first training bit.
Envelope shape(const Transmission& sent, const Scene& scene, Random& random);

} // namespace gr::sparseais::ais
