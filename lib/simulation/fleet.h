// SPDX-License-Identifier: GPL-3.0-or-later
// Simulated ships: who they are, where they sail, and how their transmitters differ.
#pragma once

#include "simulation/random.h"
#include "simulation/track.h"

namespace gr::sparseais::ais {

struct Ship {
    enum class Kind { class_a, class_b, base_station, buoy };

    /// The `index` sets the kind of ship, and whether it lies or is odd.
    Ship(const Scene& scene, std::uint64_t index, Random& random);

    /// Its level and its transmitter, from this place and with no payload.
    Transmission transmission(Place place) const;

    Kind kind;
    std::uint32_t mmsi;
    std::string name, call_sign, destination;
    int length_m, ship_type;
    Track track;
    /// Turns its true place about the station, into the one that it claims.
    Place lie;
    /// It breaks the standard, in the same way every time.
    bool odd;

    // These count only where the traffic keeps the standard's frame.
    bool moored = false;
    /// A class B unit that listens for a free slot, and announces none.
    bool carrier_sense = false;
    /// How long after each slot's start it keys up, on average.
    double lateness_s;

private:
    Transmission transmitter_;
};

} // namespace gr::sparseais::ais
