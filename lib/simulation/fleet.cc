// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/fleet.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

constexpr double nearest_m = 3e3, furthest_m = 40e3;
/// Half of the ships on a recording from Long Beach start within 80 us of the grid.
constexpr double lateness_rms_s = 120e-6;
constexpr double moored_share = 0.3, carrier_sense_share = 0.75;
constexpr double corner_turn_rad_s = radians(1);

constexpr const char* first_names[] = {"NORDIC", "ATLANTIC", "SILVER", "BALTIC", "OCEAN",  "POLAR",
                                       "GOLDEN", "WESTERN",  "AMBER",  "CORAL",  "ARCTIC", "BLUE",
                                       "GRAND",  "SOUTHERN", "SWIFT",  "ROYAL"};
constexpr const char* last_names[] = {"STAR",   "TRADER", "PETREL", "DAWN",    "SPIRIT", "HERON",
                                      "BREEZE", "PEARL",  "TERN",   "VOYAGER", "TIDE",   "HORIZON",
                                      "GANNET", "CREST",  "RANGER", "FULMAR"};
constexpr const char* ports[] = {"HAMBURG", "ROTTERDAM", "ESBJERG", "ABERDEEN", "BERGEN", "HULL"};
constexpr int countries[] = {211, 219, 232, 244, 257, 265, 366, 538, 636};
constexpr int merchant_types[] = {30, 52, 60, 70, 70, 80};

/// Spreads a share evenly over the fleet, so that a small one has its due.
bool is_among(double share, std::uint64_t index)
{
    return std::floor((index + 1) * share + 0.5) > std::floor(index * share + 0.5);
}

/// `widening` scales the angle under which the station sees it.
Track draw_track(const Scene& scene, Ship::Kind kind, double range_m, double widening,
                 Random& random)
{
    const double low = radians(scene.sector_deg[0]), high = radians(scene.sector_deg[1]);
    const double sweep = std::min(widening * radians(random.uniform(4, 14)), (high - low) / 2);
    const double margin = high - low < 2 * pi ? sweep : 0;
    Track track;
    track.centre = std::polar(range_m, random.uniform(low + margin, high - margin));
    track.spoke = std::polar(range_m * std::sin(sweep), random.spread(pi));
    track.corner_m = std::abs(track.spoke);
    const bool large = kind == Ship::Kind::class_a;
    const double knots = large ? random.uniform(6, 22) : random.uniform(2, 9);
    const bool moves = (large || kind == Ship::Kind::class_b) && sweep > radians(1);
    track.speed_m_s = moves ? knots * m_s_per_knot : 0;
    track.side = random.chance(0.5) ? 1 : -1;
    return track;
}

} // namespace

Ship::Ship(const Scene& scene, std::uint64_t index, Random& random)
{
    kind = index % 50 == 11   ? Kind::base_station
           : index % 25 == 17 ? Kind::buoy
           : index % 4 == 2   ? Kind::class_b
                              : Kind::class_a;
    // A stride that shares no factor with a million keeps the numbers distinct.
    const std::uint32_t serial = (index * 738'011 + scene.seed % 1'000'000 * 104'729) % 1'000'000;
    const std::uint32_t country = random.pick(countries);
    mmsi = kind == Kind::base_station ? country * 10'000 + index / 50 % 10'000
           : kind == Kind::buoy       ? 990'000'000 + country * 10'000 + index / 25 % 10'000
                                      : country * 1'000'000 + serial;
    name = random.pick(first_names);
    name += std::string(" ") + random.pick(last_names);
    for (int k = 0; k < 5; ++k)
        call_sign += static_cast<char>(random.integer('A', 'Z'));
    destination = random.pick(ports);
    const bool large = kind == Kind::class_a;
    length_m = large ? random.integer(25, 330) : random.integer(8, 20);
    ship_type = large ? random.pick(merchant_types) : random.integer(36, 37);

    const double nearness = random.uniform();
    transmitter_.ebn0_db = scene.ebn0_db + nearness * scene.ebn0_span_db;
    transmitter_.freq_offset_hz = scene.tuner_error_hz + random.spread(scene.carrier_spread_hz);
    transmitter_.h = scene.h + random.spread(scene.h_spread);
    transmitter_.bt = scene.bt + random.spread(scene.bt_spread);
    transmitter_.clock_ppm = random.spread(scene.clock_spread_ppm) - scene.sample_clock_ppm;
    transmitter_.first_training_bit = random.integer(0, 1);

    const bool standard = scene.schedule == "standard";
    const double range_m = furthest_m * std::pow(nearest_m / furthest_m, nearness);
    // A wide course keeps the turns, and the extra reports that they need, as rare as at sea.
    track = draw_track(scene, kind, range_m, standard ? 2.5 : 1, random);
    transmitter_.liar = is_among(scene.liars, index);
    lie = std::polar(1.0, transmitter_.liar * track.side * radians(random.uniform(20, 60)));
    odd = is_among(scene.odd_ships, index);

    Random habits = Random(scene.seed, Random::Stream::habits).of(index);
    lateness_s = lateness_rms_s * habits.normal();
    if (standard) {
        moored = large && habits.chance(moored_share);
        carrier_sense = kind == Kind::class_b && habits.chance(carrier_sense_share);
        track.corner_m = track.speed_m_s / corner_turn_rad_s;
        track.head_start_s = habits.uniform(0, 86400);
        track.speed_m_s *= !moored;
    }
}

Transmission Ship::transmission(Place place) const
{
    Transmission sent = transmitter_;
    sent.range_m = std::abs(place);
    sent.bearing_deg = bearing_deg(place);
    sent.claimed_bearing_deg = bearing_deg(place * lie);
    return sent;
}

} // namespace gr::sparseais::ais
