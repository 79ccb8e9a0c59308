// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/track.h"

#include "simulation/random.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

constexpr double equator_m = 6378137, flattening = 1 / 298.257223563;
constexpr double squash = (1 - flattening) * (1 - flattening);

struct Parallel {
    explicit Parallel(double latitude)
        : sin(std::sin(radians(latitude))), cos(std::cos(radians(latitude))),
          normal_m(equator_m / std::sqrt(cos * cos + squash * sin * sin))
    {
    }
    double sin, cos, normal_m;
};

} // namespace

double bearing_deg(Place place) { return std::fmod(std::arg(place) * 180 / pi + 360, 360); }

Position position_of(const Scene& scene, Place place)
{
    const auto [sin, cos, normal_m] = Parallel(scene.latitude);
    const double up = -std::norm(place) / (2 * normal_m), north = place.real();
    const double x = (normal_m + up) * cos - north * sin, y = place.imag();
    const double z = (normal_m * squash + up) * sin + north * cos;
    return {std::remainder(scene.longitude + std::atan2(y, x) * 180 / pi, 360),
            std::atan2(z, squash * std::hypot(x, y)) * 180 / pi};
}

std::optional<Place> place_of(const Scene& scene, Position position, double furthest_m)
{
    const Parallel here(scene.latitude), there(position.latitude);
    const auto across =
        std::polar(there.normal_m * there.cos, radians(position.longitude - scene.longitude));
    const double x = across.real() - here.normal_m * here.cos;
    const double z = squash * (there.normal_m * there.sin - here.normal_m * here.sin);
    if (std::hypot(x, across.imag(), z) > furthest_m)
        return std::nullopt;
    return Place(z * here.cos - x * here.sin, across.imag());
}

Track::Motion Track::at(double time_s) const
{
    if (speed_m_s == 0)
        return {centre + spoke, 0, 0};
    constexpr double corner_rad = pi / 3;
    const double radius_m = std::abs(spoke), bend_m = std::min(corner_m, radius_m);
    // A hexagon's side is as long as its spoke.
    const double straight_m = radius_m - bend_m, arc_m = bend_m * corner_rad;
    const double sailed_m = speed_m_s * (time_s + head_start_s) + arc_m / 2;
    const double corners = std::floor(sailed_m / (arc_m + straight_m));
    const double since_m = sailed_m - corners * (arc_m + straight_m);
    const Place corner = spoke / radius_m * std::polar(1.0, side * corners * corner_rad);
    const Place outward =
        corner * std::polar(1.0, side * (std::min(since_m, arc_m) / bend_m - corner_rad / 2));
    const Place ahead = outward * Place(0, side);
    return {centre + straight_m * corner + bend_m * outward +
                std::max(0.0, since_m - arc_m) * ahead,
            speed_m_s * ahead, since_m <= arc_m ? side * speed_m_s / bend_m : 0};
}

} // namespace gr::sparseais::ais
