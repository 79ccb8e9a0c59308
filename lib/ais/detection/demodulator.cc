// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/demodulator.h"

namespace gr::sparseais::ais {

Detection Demodulator::detect(const Candidate& candidate)
{
    if (Detection sliced = slicer_.detect(candidate); sliced.settled())
        return sliced;
    Detection coherent = coherent_.detect(candidate);
    if (coherent.settled())
        return coherent;
    if (Detection agile = agile_.detect(candidate); agile.settled())
        return agile;
    return coherent;
}

} // namespace gr::sparseais::ais
