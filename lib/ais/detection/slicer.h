// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/window_fit.h"

namespace gr::sparseais::ais {

/// Differential detection. A strong burst needs no trellis: each bit's turn of phase shows plainly.
class Slicer {
public:
    /// Gives a burst only if it decodes.
    Detection detect(const Candidate& candidate);

private:
    BurstWindow window_;
    WindowFit fit_;
    Symbols symbols_;
};

} // namespace gr::sparseais::ais
