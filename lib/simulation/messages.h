// SPDX-License-Identifier: GPL-3.0-or-later
// What simulated ships say.
#pragma once

#include "simulation/fleet.h"

namespace gr::sparseais::ais {

constexpr int simulated_types[] = {1, 2, 3, 4, 5, 8, 18, 21, 24, 27};

struct Occasion {
    int type;
    /// Of type 24: 0 is A, and 1 is B.
    int part;
    /// In the scene, and as UTC since the scene's first midnight.
    double time_s, utc_s;
    /// The communication state, for the types that have one.
    int radio;
};

Payload compose(const Scene& scene, const Ship& ship, const Occasion& occasion, Random& random);

} // namespace gr::sparseais::ais
