// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/list_viterbi.h"
#include "ais/detection/window_fit.h"

namespace gr::sparseais::ais {

/// For a burst that fades within some ten bits. In a deep fade the phase turns over at once, but
/// the complex gain moves along a straight line, so that is what each survivor follows.
class FadingDetector {
public:
    /// Gives a burst only if it decodes.
    Detection detect(Candidate candidate);

private:
    BurstWindow window_;
    WindowFit fit_;
    std::unique_ptr<Viterbi> trellis_ = Viterbi::make();
    ListViterbi list_;
};

} // namespace gr::sparseais::ais
