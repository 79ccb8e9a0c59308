// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparseais/scene.h>

namespace gr::sparseais::ais {

/// The scene with its channels named and its script in order of time. Throws
/// std::invalid_argument, naming the setting, if it cannot be simulated.
Scene checked(Scene scene);

} // namespace gr::sparseais::ais
