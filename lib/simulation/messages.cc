// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/messages.h"

#include "ais/protocol/fields.h"
#include "ais/protocol/frame.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

using N = FieldName;

constexpr int gps = 1, surveyed = 7, status_moored = 5, aid_safe_water = 29;
constexpr int one_slot_bytes = 21;

/// A message in the making. A field that its type lacks is passed over.
class Draft {
public:
    Draft(int type, int part, std::uint32_t mmsi) : layout_(layout_of(type, part))
    {
        payload.resize(min_payload_bytes);
        while (!length_suits_type(type, payload.size()))
            payload.push_back(0);
        payload.resize(payload.size() + part);
        put(N::type, type).put(N::part, part).put(N::mmsi, mmsi);
    }

    Draft& put(N name, std::int32_t value)
    {
        if (const Field* field = find_field(layout_, name))
            write_field(payload, *field, value);
        return *this;
    }
    Draft& put(N name, const std::string& text)
    {
        if (const Field* field = find_field(layout_, name))
            for (int k = 0; k < std::min<int>(text.size(), field->width / 6); ++k)
                write_field(payload, character_of(*field, k), text[k]);
        return *this;
    }
    bool has(N name) const { return find_field(layout_, name); }

    Payload payload;

private:
    const Layout& layout_;
};

/// What the ship's instruments say, and when they said it.
struct Fix {
    Track::Motion motion;
    double heading_deg;
    std::int64_t utc_s;
};

Fix exact_fix(const Ship& ship, double time_s, std::int64_t utc_s)
{
    Track::Motion motion = ship.track.at(time_s);
    motion.place *= ship.lie;
    motion.velocity *= ship.lie;
    return {motion, bearing_deg(motion.velocity), utc_s};
}

/// A satellite fix from a whole second just past, with the errors of real instruments.
Fix measured_fix(const Scene& scene, const Ship& ship, const Occasion& occasion)
{
    constexpr double place_rms_m = 2, place_steady_s = 30, velocity_rms_m_s = 0.05;
    constexpr double yaw_rms_deg = 1.5, yaw_steady_s = 15, oldest_s = 1;
    Random own = Random(scene.seed, Random::Stream::fixes).of(ship.mmsi);
    const bool fixed = ship.kind == Ship::Kind::base_station;
    const double utc_s = std::floor(occasion.utc_s - (fixed ? 0 : own.uniform(0, oldest_s)));
    Fix fix = exact_fix(ship, occasion.time_s + utc_s - occasion.utc_s, utc_s);
    if (fixed)
        return fix;
    const auto error = [&](int which, double steady_s) {
        return own.of(which).wandering(utc_s / steady_s);
    };
    if (ship.moored)
        fix.heading_deg = own.uniform(0, 360);
    fix.heading_deg = std::fmod(fix.heading_deg + 360 + yaw_rms_deg * error(0, yaw_steady_s), 360);
    fix.motion.place += place_rms_m * Place(error(1, place_steady_s), error(2, place_steady_s));
    fix.motion.velocity += velocity_rms_m_s * Place(error(3, 1), error(4, 1));
    return fix;
}

void put_motion(Draft& draft, const Scene& scene, const Fix& fix, bool coarse)
{
    const Position at = position_of(scene, fix.motion.place);
    const int per_degree = coarse ? 600 : units_per_degree, steps = coarse ? 1 : 10;
    draft.put(N::accuracy, 1)
        .put(N::lon, std::lround(at.longitude * per_degree))
        .put(N::lat, std::lround(at.latitude * per_degree))
        .put(N::speed, std::lround(steps * std::abs(fix.motion.velocity) / m_s_per_knot))
        .put(N::course, std::lround(steps * bearing_deg(fix.motion.velocity)) % (360 * steps))
        .put(N::heading, std::lround(10 * fix.heading_deg) % 3600 / 10)
        .put(N::second, fix.utc_s % 60);
}

/// The field holds 4.733 times the root of the degrees a minute.
int turn_code(double rad_s)
{
    const double code = 4.733 * std::sqrt(60 * std::abs(rad_s) / radians(1));
    return std::lround(std::copysign(std::min(code, 126.0), rad_s));
}

void put_identity(Draft& draft, const Ship& ship, int length_m)
{
    const int half_beam_m = 1 + length_m / 14;
    draft.put(N::name, ship.name)
        .put(N::callsign, ship.call_sign)
        .put(N::ship_type, ship.ship_type);
    draft.put(N::to_bow, length_m - length_m / 4).put(N::to_stern, length_m / 4);
    draft.put(N::to_port, half_beam_m).put(N::to_starboard, half_beam_m);
}

/// The habits that real ships have: one for each kind of message.
void break_the_standard(Draft& draft, const Ship& ship, int type)
{
    draft.put(N::heading, ship.mmsi % 2 ? 456 : 480);
    draft.put(N::name, ship.name + "@@XQ").put(N::callsign, ship.call_sign + "@X");
    if (type == 27)
        draft.payload.resize(one_slot_bytes);
    else if (type == 4 || type == 8)
        draft.put(N::spare, 1);
}

} // namespace

Payload compose(const Scene& scene, const Ship& ship, const Occasion& occasion, Random& random)
{
    const int type = occasion.type;
    const bool standard = scene.schedule == "standard";
    const Fix fix = standard ? measured_fix(scene, ship, occasion)
                             : exact_fix(ship, occasion.time_s, occasion.utc_s);
    Draft draft(type, occasion.part, ship.mmsi);
    draft.put(N::radio, occasion.radio);
    if (draft.has(N::lon))
        put_motion(draft, scene, fix, type == 27);
    if (standard) {
        draft.put(N::status, ship.moored ? status_moored : 0);
        draft.put(N::turn, turn_code(fix.motion.turn_rad_s));
        draft.put(N::carrier_sense, ship.carrier_sense).put(N::state_is_itdma, ship.carrier_sense);
    }
    switch (type) {
    case 4:
        draft.put(N::year, 2025).put(N::month, 6).put(N::day, 1 + fix.utc_s / 86400 % 30);
        draft.put(N::hour, fix.utc_s / 3600 % 24).put(N::minute, fix.utc_s / 60 % 60);
        draft.put(N::epfd, surveyed);
        break;
    case 5:
        put_identity(draft, ship, ship.length_m);
        draft.put(N::imo, 9'000'000 + ship.mmsi % 1'000'000).put(N::epfd, gps);
        draft.put(N::month, 6).put(N::day, 2 + ship.mmsi % 20).put(N::hour, ship.mmsi % 24);
        draft.put(N::draught, 25 + ship.length_m / 3).put(N::destination, ship.destination);
        break;
    case 8:
        // Area code 0 is for tests, so that no decoder gives the bytes a meaning.
        for (int bytes = random.integer(1, 119); bytes > 0; --bytes)
            draft.payload.push_back(random.integer(0, 255));
        break;
    case 21:
        put_identity(draft, ship, 4);
        draft.put(N::aid_type, aid_safe_water).put(N::epfd, gps);
        break;
    case 24:
        put_identity(draft, ship, ship.length_m);
        draft.put(N::vendor, "SIM").put(N::model, 1).put(N::serial, ship.mmsi);
        break;
    }
    if (ship.odd)
        break_the_standard(draft, ship, type);
    return draft.payload;
}

} // namespace gr::sparseais::ais
