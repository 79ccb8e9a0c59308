// SPDX-License-Identifier: GPL-3.0-or-later
// Where a simulated ship is, seen from the station and on the globe.
#pragma once

#include <gnuradio/sparseais/scene.h>

#include <complex>

namespace gr::sparseais::ais {

/// Metres north of the station, plus i times metres east, so that the angle is the bearing.
using Place = std::complex<double>;

struct Position {
    double longitude, latitude;
};

constexpr double m_s_per_knot = 1852.0 / 3600;

double bearing_deg(Place place);

/// Through Earth-centred coordinates on WGS 84, which keeps the bearing exact.
Position position_of(const Scene& scene, Place place);
/// The other way round. Nothing beyond `furthest_m`.
std::optional<Place> place_of(const Scene& scene, Position position, double furthest_m);

/// A closed course, so that a ship stays in range however long the scene: a hexagon with round
/// corners, or a circle if the corners are as wide as the whole.
struct Track {
    Place centre;
    /// From the centre to the middle of a corner.
    Place spoke;
    double corner_m = 0;
    double speed_m_s = 0;
    /// +1 turns to starboard, -1 to port.
    int side = 1;
    /// How long before the scene's start it passed that corner.
    double head_start_s = 0;

    struct Motion {
        Place place, velocity;
        double turn_rad_s;
    };
    Motion at(double time_s) const;
};

} // namespace gr::sparseais::ais
