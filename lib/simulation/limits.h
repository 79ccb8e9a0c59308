// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparseais/scene.h>

namespace gr::sparseais::ais {

/// The scene with its channels and its interferers' named, and its script and slots in order of
/// time. Throws std::invalid_argument, naming the setting, if it cannot be simulated.
Scene checked(Scene scene);

void check_level(double ebn0_db);

} // namespace gr::sparseais::ais
