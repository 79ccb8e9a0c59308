// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/limits.h"

#include "ais/receiver.h"
#include "simulation/fleet.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace gr::sparseais::ais {
namespace {

constexpr double longest_s = 1e8;

void require(bool holds, const std::string& fault)
{
    if (!holds)
        throw std::invalid_argument(fault);
}

void within(const char* name, double value, double low, double high)
{
    if (value >= low && value <= high)
        return;
    std::ostringstream text;
    text.precision(10);
    text << name << " must be from " << low << " to " << high << ", not " << value;
    throw std::invalid_argument(text.str());
}

void check_payload(const Payload& payload)
{
    within("a payload's count of bytes", payload.size(), min_payload_bytes, max_payload_bytes);
}

void check_transmitter(double ebn0_db, double offset_hz, double h, double bt, double clock_ppm)
{
    within("ebn0_db", ebn0_db, -50, 150);
    within("a carrier's offset in Hz", offset_hz, -50e3, 50e3);
    within("h", h, 0.1, 1);
    within("bt", bt, 0.2, 2);
    within("a bit clock's error in ppm", clock_ppm, -1e4, 1e4);
}

std::string checked_channels(const Scene& scene)
{
    std::string in_band;
    for (const char channel : {'A', 'B'})
        if (std::abs(channel_hz(channel) - scene.center_freq) <= (scene.sample_rate - bit_rate) / 2)
            in_band += channel;
    require(!in_band.empty(), "no AIS channel lies inside the band: center_freq must be near "
                              "161.975 or 162.025 MHz, or sample_rate higher");
    require(std::string("AB").find(scene.channels) != std::string::npos,
            "channels must be A, B or AB");
    require(in_band.find(scene.channels) != std::string::npos,
            "only channel " + in_band + " lies inside the band");
    return scene.channels.empty() ? in_band : scene.channels;
}

void check_traffic(const Scene& scene)
{
    within("load", scene.load, 0, 1);
    within("ships", scene.ships, 0, 100'000);
    within("liars", scene.liars, 0, 1);
    within("collisions", scene.collisions, 0, 1);
    within("collision_depth", scene.collision_depth, 2, 8);
    within("collision_db", scene.collision_db.value_or(0), 0, 100);
    within("collision_offset_bits", scene.collision_offset_bits, 0, slot_bits);
    for (const int type : scene.message_types)
        require(std::count(std::begin(simulated_types), std::end(simulated_types), type),
                "message_types takes 1, 2, 3, 4, 5, 8, 18, 21 and 24; give others as messages");
    require(scene.messages.empty() || scene.script.empty(), "give messages or a script, not both");
    require(scene.messages.empty() || scene.load > 0, "messages need a load above 0");
    for (const auto& message : scene.messages)
        check_payload(message.payload);
    for (const auto& sent : scene.script) {
        check_payload(sent.payload);
        check_transmitter(sent.ebn0_db, sent.freq_offset_hz, sent.h, sent.bt, sent.clock_ppm);
        require(scene.channels.find(sent.channel) != std::string::npos,
                "the script's channels must be among " + scene.channels);
        within("toa_s", sent.toa_s, -1, longest_s);
        within("phase_rad", sent.phase_rad, -1e3, 1e3);
        within("bearing_deg", sent.bearing_deg, -360, 360);
        require(sent.polarity == 1 || sent.polarity == -1, "polarity must be 1 or -1");
        within("first_training_bit", sent.first_training_bit, 0, 1);
    }
}

void check_station(const Scene& scene)
{
    within("the count of antennas", scene.antennas.size(), 1, max_antennas);
    for (const auto& antenna : scene.antennas)
        for (const double metres : antenna)
            within("an antenna's position in metres", metres, -100, 100);
    within("gain_error_db", scene.gain_error_db, 0, 20);
    within("phase_error_deg", scene.phase_error_deg, 0, 180);
    within("latitude", scene.latitude, -90, 90);
    within("longitude", scene.longitude, -180, 180);
    const auto [low, high] = scene.sector_deg;
    within("the start of sector_deg", low, -360, 360);
    within("the end of sector_deg", high, low, low + 360);
}

} // namespace

Scene checked(Scene scene)
{
    within("sample_rate", scene.sample_rate, 2 * bit_rate, 100e6);
    within("seconds", scene.seconds, 0, longest_s);
    scene.channels = checked_channels(scene);
    within("ebn0_span_db", scene.ebn0_span_db, 0, 100);
    for (const int side : {0, -1, 1})
        check_transmitter(scene.ebn0_db, scene.tuner_error_hz + side * scene.carrier_spread_hz,
                          scene.h + side * scene.h_spread, scene.bt + side * scene.bt_spread,
                          scene.clock_spread_ppm);
    within("fading", scene.fading, 0, 1);
    within("wander_rad", scene.wander_rad, 0, 10);
    check_traffic(scene);
    check_station(scene);
    std::stable_sort(scene.script.begin(), scene.script.end(),
                     [](const auto& a, const auto& b) { return a.toa_s < b.toa_s; });
    return scene;
}

} // namespace gr::sparseais::ais
