// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/demodulator.h"

namespace gr::sparseais::ais {

Detection Demodulator::detect(const Candidate& candidate)
{
    Detection plain = slicer_.detect(candidate);
    if (!plain.settled())
        plain = coherent_.detect(candidate);
    if (plain.decoded())
        echo_.find_first_path(candidate, *plain.burst);
    if (plain.settled())
        return plain;
    Detection other = agile_.detect(candidate);
    if (!other.settled() && plain.burst)
        other = echo_.detect(candidate, *plain.burst);
    if (!other.settled())
        other = fading_.detect(candidate);
    if (!other.settled() && plain.burst && !candidate.sync.blind)
        other = envelope_.detect(candidate);
    return other.settled() ? std::move(other) : std::move(plain);
}

} // namespace gr::sparseais::ais
