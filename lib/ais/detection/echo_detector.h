// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/burst_window.h"
#include "ais/detection/echo_fit.h"
#include "ais/detection/list_viterbi.h"

namespace gr::sparseais::ais {

/// Equalises by maximum-likelihood sequence estimation: it estimates the channel from the symbols
/// in hand, detects through that channel, and repeats.
class EchoDetector {
public:
    /// `burst` is another detector's failed attempt. Gives a burst only if it decodes.
    Detection detect(const Candidate& candidate, FittedBurst burst);
    /// From the echo that the synchroniser found.
    Detection detect(const Candidate& candidate);
    /// Moves a decoded burst to its first path, if it has an echo.
    void find_first_path(const Candidate& candidate, FittedBurst& burst);

private:
    Detection iterate(Candidate candidate, FittedBurst burst);
    bool realign(Sync& sync, const Tracking& tracking, FittedBurst& burst);

    EchoFit fit_;
    BurstWindow window_;
    std::unique_ptr<Viterbi> trellis_ = Viterbi::make();
    ListViterbi list_;
};

} // namespace gr::sparseais::ais
