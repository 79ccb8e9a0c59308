// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/fleet.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

using Place = std::complex<double>;

constexpr double nearest_m = 3e3, furthest_m = 40e3;
constexpr double m_s_per_knot = 1852.0 / 3600;

constexpr const char* first_names[] = {"NORDIC", "ATLANTIC", "SILVER", "BALTIC", "OCEAN",  "POLAR",
                                       "GOLDEN", "WESTERN",  "AMBER",  "CORAL",  "ARCTIC", "BLUE",
                                       "GRAND",  "SOUTHERN", "SWIFT",  "ROYAL"};
constexpr const char* last_names[] = {"STAR",   "TRADER", "PETREL", "DAWN",    "SPIRIT", "HERON",
                                      "BREEZE", "PEARL",  "TERN",   "VOYAGER", "TIDE",   "HORIZON",
                                      "GANNET", "CREST",  "RANGER", "FULMAR"};
constexpr const char* ports[] = {"HAMBURG", "ROTTERDAM", "ESBJERG", "ABERDEEN", "BERGEN", "HULL"};
constexpr int countries[] = {211, 219, 232, 244, 257, 265, 366, 538, 636};
constexpr int merchant_types[] = {30, 52, 60, 70, 70, 80};

double bearing_deg(Place place) { return std::fmod(std::arg(place) * 180 / pi + 360, 360); }

struct Position {
    double longitude, latitude;
};

/// Through Earth-centred coordinates on WGS 84, which keeps the bearing exact.
Position position(const Scene& scene, Place place)
{
    constexpr double equator_m = 6378137, flattening = 1 / 298.257223563;
    constexpr double squash = (1 - flattening) * (1 - flattening);
    const double sin = std::sin(radians(scene.latitude)), cos = std::cos(radians(scene.latitude));
    const double normal_m = equator_m / std::sqrt(cos * cos + squash * sin * sin);
    const double up = -std::norm(place) / (2 * normal_m), north = place.real();
    const double x = (normal_m + up) * cos - north * sin, y = place.imag();
    const double z = (normal_m * squash + up) * sin + north * cos;
    return {std::remainder(scene.longitude + std::atan2(y, x) * 180 / pi, 360),
            std::atan2(z, squash * std::hypot(x, y)) * 180 / pi};
}

class Fields {
public:
    Fields& put(std::int64_t value, int width)
    {
        payload.resize((bits_ + width + 7) / 8);
        for (; width--; ++bits_)
            payload[bits_ / 8] |= (value >> width & 1) << (7 - bits_ % 8);
        return *this;
    }
    Fields& text(const std::string& text, std::size_t width)
    {
        for (std::size_t k = 0; k < width; ++k)
            put(k < text.size() ? text[k] : 0, 6);
        return *this;
    }
    /// With the accuracy flag before it.
    Fields& put(Position at)
    {
        return put(1, 1)
            .put(std::llround(at.longitude * 6e5), 28)
            .put(std::llround(at.latitude * 6e5), 27);
    }
    Fields& size(int length_m)
    {
        const int half_beam_m = 1 + length_m / 14;
        return put(length_m - length_m / 4, 9)
            .put(length_m / 4, 9)
            .put(half_beam_m, 6)
            .put(half_beam_m, 6);
    }

    Payload payload;

private:
    int bits_ = 0;
};

} // namespace

Ship::Ship(const Scene& scene, std::uint64_t index, Random& random)
{
    kind_ = index % 50 == 11   ? Kind::base_station
            : index % 25 == 17 ? Kind::buoy
            : index % 4 == 2   ? Kind::class_b
                               : Kind::class_a;
    // A stride that shares no factor with a million keeps the numbers distinct.
    const std::uint32_t serial = (index * 738'011 + scene.seed % 1'000'000 * 104'729) % 1'000'000;
    const std::uint32_t country = random.pick(countries);
    mmsi_ = kind_ == Kind::base_station ? country * 10'000 + index / 50 % 10'000
            : kind_ == Kind::buoy       ? 990'000'000 + country * 10'000 + index / 25 % 10'000
                                        : country * 1'000'000 + serial;
    name_ = random.pick(first_names);
    name_ += std::string(" ") + random.pick(last_names);
    for (int k = 0; k < 5; ++k)
        call_sign_ += static_cast<char>(random.integer('A', 'Z'));
    destination_ = random.pick(ports);
    const bool large = kind_ == Kind::class_a;
    length_m_ = large ? random.integer(25, 330) : random.integer(8, 20);
    ship_type_ = large ? random.pick(merchant_types) : random.integer(36, 37);

    const double nearness = random.uniform();
    transmitter_.ebn0_db = scene.ebn0_db + nearness * scene.ebn0_span_db;
    transmitter_.freq_offset_hz = scene.tuner_error_hz + random.spread(scene.carrier_spread_hz);
    transmitter_.h = scene.h + random.spread(scene.h_spread);
    transmitter_.bt = scene.bt + random.spread(scene.bt_spread);
    transmitter_.clock_ppm = random.spread(scene.clock_spread_ppm);
    transmitter_.first_training_bit = random.integer(0, 1);

    const double range_m = furthest_m * std::pow(nearest_m / furthest_m, nearness);
    const double low = radians(scene.sector_deg[0]), high = radians(scene.sector_deg[1]);
    const double sweep = std::min(radians(random.uniform(4, 14)), (high - low) / 2);
    const double margin = high - low < 2 * pi ? sweep : 0;
    centre_ = std::polar(range_m, random.uniform(low + margin, high - margin));
    spoke_ = std::polar(range_m * std::sin(sweep), random.spread(pi));
    const double knots = large ? random.uniform(6, 22) : random.uniform(2, 9);
    const bool moves = (large || kind_ == Kind::class_b) && sweep > radians(1);
    const int side = random.chance(0.5) ? 1 : -1;
    turn_rad_s_ = moves ? side * knots * m_s_per_knot / std::abs(spoke_) : 0;

    const auto liars_among = [&](double ships) { return std::floor(ships * scene.liars + 0.5); };
    transmitter_.liar = liars_among(index + 1) > liars_among(index);
    lie_rad_ = transmitter_.liar * side * radians(random.uniform(20, 60));
}

Place Ship::place(double time_s) const
{
    return centre_ + spoke_ * std::polar(1.0, turn_rad_s_ * time_s);
}

Transmission Ship::transmission(double time_s) const
{
    Transmission sent = transmitter_;
    const Place at = place(time_s);
    sent.range_m = std::abs(at);
    sent.bearing_deg = bearing_deg(at);
    sent.claimed_bearing_deg = bearing_deg(at * std::polar(1.0, lie_rad_));
    return sent;
}

int Ship::next_type(Random& random) const
{
    const double draw = random.uniform();
    // An early name gives short scenes something to show.
    const bool names_itself = messages_ == 1 || draw < 0.08;
    switch (kind_) {
    case Kind::class_a:
        return names_itself ? 5 : draw < 0.2 ? 3 : 1;
    case Kind::class_b:
        return names_itself || !name_is_next_ ? 24 : 18;
    case Kind::base_station:
        return draw < 0.2 ? 8 : 4;
    default:
        return 21;
    }
}

Payload Ship::next_message(const Scene& scene, double time_s, Random& random)
{
    const int type =
        scene.message_types.empty() ? next_type(random) : random.pick(scene.message_types);
    ++messages_;
    const Place lie = std::polar(1.0, lie_rad_);
    const Position claimed = position(scene, place(time_s) * lie);
    const Place velocity = (place(time_s) - centre_) * Place(0, turn_rad_s_) * lie;
    const int tenth_knots = std::lround(10 * std::abs(velocity) / m_s_per_knot);
    const int course = std::lround(10 * bearing_deg(velocity)) % 3600;
    const auto clock = static_cast<std::int64_t>(time_s);
    const int second = clock % 60, slot_state = random.integer(0, (1 << 17) - 1);
    constexpr int gps = 1, surveyed = 7;

    Fields fields;
    fields.put(type, 6).put(0, 2).put(mmsi_, 30);
    const auto put_motion = [&] {
        fields.put(tenth_knots, 10).put(claimed).put(course, 12).put(course / 10, 9).put(second, 6);
    };
    switch (type) {
    case 4:
        fields.put(2025, 14).put(6, 4).put(1 + clock / 86400 % 30, 5).put(clock / 3600 % 24, 5);
        fields.put(clock / 60 % 60, 6).put(second, 6).put(claimed).put(surveyed, 4);
        fields.put(0, 11).put(slot_state, 19);
        break;
    case 5:
        fields.put(0, 2).put(9'000'000 + mmsi_ % 1'000'000, 30).text(call_sign_, 7).text(name_, 20);
        fields.put(ship_type_, 8).size(length_m_).put(gps, 4);
        fields.put(6, 4).put(2 + mmsi_ % 20, 5).put(mmsi_ % 24, 5).put(0, 6);
        fields.put(25 + length_m_ / 3, 8).text(destination_, 20).put(0, 2);
        break;
    case 8:
        // Area code 0 is for tests, so that no decoder gives the bytes a meaning.
        fields.put(0, 2).put(0, 10).put(0, 6);
        for (int bytes = random.integer(1, 119); bytes > 0; --bytes)
            fields.put(random.integer(0, 255), 8);
        break;
    case 18:
        fields.put(0, 8);
        put_motion();
        fields.put(0, 10).put(slot_state, 19);
        break;
    case 21:
        fields.put(29, 5).text(name_, 20).put(claimed).size(4).put(gps, 4).put(second, 6);
        fields.put(0, 13);
        break;
    case 24:
        if (name_is_next_)
            fields.put(0, 2).text(name_, 20);
        else {
            fields.put(1, 2).put(ship_type_, 8).text("SIM", 3).put(1, 4).put(mmsi_, 20);
            fields.text(call_sign_, 7).size(length_m_).put(0, 6);
        }
        name_is_next_ = !name_is_next_;
        break;
    default:
        fields.put(0, 4).put(0, 8);
        put_motion();
        fields.put(0, 6).put(slot_state, 19);
    }
    return fields.payload;
}

} // namespace gr::sparseais::ais
