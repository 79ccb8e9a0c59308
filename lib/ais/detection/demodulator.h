// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/agile_detector.h"
#include "ais/detection/coherent_detector.h"
#include "ais/detection/slicer.h"

namespace gr::sparseais::ais {

/// Tries the detectors on one start, cheapest first. They share nothing but the candidate.
class Demodulator {
public:
    Detection detect(const Candidate& candidate);

private:
    Slicer slicer_;
    CoherentDetector coherent_;
    AgileDetector agile_;
};

} // namespace gr::sparseais::ais
