// SPDX-License-Identifier: GPL-3.0-or-later
// Simulated ships: where they sail, how their transmitters differ, and what they say.
#pragma once

#include "simulation/random.h"

#include <gnuradio/sparseais/scene.h>

namespace gr::sparseais::ais {

constexpr int simulated_types[] = {1, 2, 3, 4, 5, 8, 18, 21, 24};

class Ship {
public:
    /// The `index` sets the kind of ship, and whether it lies.
    Ship(const Scene& scene, std::uint64_t index, Random& random);

    /// Its level, its transmitter and its place at this time, with no payload.
    Transmission transmission(double time_s) const;

    Payload next_message(const Scene& scene, double time_s, Random& random);

private:
    enum class Kind { class_a, class_b, base_station, buoy };

    int next_type(Random& random) const;
    /// Metres north of the station, plus i times metres east, so that the angle is the bearing.
    std::complex<double> place(double time_s) const;

    Kind kind_;
    std::uint32_t mmsi_;
    std::string name_, call_sign_, destination_;
    int length_m_, ship_type_;
    Transmission transmitter_;
    /// It sails a circle, and so stays in range however long the scene.
    std::complex<double> centre_, spoke_;
    double turn_rad_s_;
    double lie_rad_;
    std::uint64_t messages_ = 0;
    bool name_is_next_ = true;
};

} // namespace gr::sparseais::ais
