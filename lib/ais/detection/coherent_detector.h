// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/list_viterbi.h"
#include "ais/detection/window_fit.h"

namespace gr::sparseais::ais {

/// The main detector: a Viterbi pass from the preamble and, if the CRC fails, a second one with the
/// shape that the whole burst shows, followed by list decoding.
class CoherentDetector {
public:
    Detection detect(const Candidate& candidate);

private:
    std::optional<Payload> second_pass(const Sync& sync, Symbols& symbols);

    BurstWindow window_;
    WindowFit fit_;
    /// The first is the one that explained the burst better.
    std::unique_ptr<Viterbi> trellis_ = Viterbi::make(), rival_ = Viterbi::make();
    ListViterbi list_;
};

} // namespace gr::sparseais::ais
