// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/limits.h"

#include "ais/receiver.h"
#include "simulation/interference.h"
#include "simulation/messages.h"
#include "simulation/traffic.h"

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
    check_level(ebn0_db);
    within("a carrier's offset in Hz", offset_hz, -50e3, 50e3);
    within("h", h, 0.1, 1);
    within("bt", bt, 0.2, 2);
    within("a bit clock's error in ppm", clock_ppm, -1e4, 1e4);
}

/// In the order of `allowed`, or all of those if `wanted` is empty.
std::string among(const std::string& wanted, const std::string& allowed, const std::string& fault)
{
    require(wanted.find_first_not_of(allowed) == wanted.npos, fault);
    std::string letters;
    for (const char letter : allowed)
        if (wanted.empty() || wanted.find(letter) != wanted.npos)
            letters += letter;
    return letters;
}

std::string checked_channels(const Scene& scene)
{
    const std::string in_band = channels_in_band(scene.sample_rate, scene.center_freq);
    require(!in_band.empty(), "no AIS channel lies inside the band: center_freq must be near "
                              "162 MHz (or 156.8 for C and D), or sample_rate higher");
    require(std::all_of(scene.channels.begin(), scene.channels.end(), is_channel),
            "channels takes the letters A to D, as in AB");
    return among(scene.channels, in_band, "the band holds only channel " + in_band);
}

void check_echo(double echo, double delay_us, double phase_deg)
{
    within("echo", echo, 0, 10);
    within("echo_delay_us", delay_us, 0, 1000);
    within("echo_phase_deg", phase_deg, -360, 360);
}

void check_paths(const Scene& scene)
{
    within("fading", scene.fading, 0, 1);
    within("wander_rad", scene.wander_rad, 0, 10);
    within("rayleigh_hz", scene.rayleigh_hz, 0, 500);
    within("slow_fading_db", scene.slow_fading_db, 0, 20);
    within("introductions", scene.introductions, 0, 1e6);
    within("introduction_db", scene.introduction_db, -50, 150);
    for (const double delay_us : scene.echo_delay_us)
        check_echo(scene.echo, delay_us, scene.echo_phase_deg.value_or(0));
}

void check_interferer(const Interferer& interferer)
{
    require(ForeignSignal::knows(interferer.kind),
            "an interferer's kind is carrier, voice or pager, not '" + interferer.kind + "'");
    check_level(interferer.ebn0_db);
    within("an interferer's offset_hz", interferer.offset_hz, -1e6, 1e6);
    within("an interferer's deviation_hz", interferer.deviation_hz.value_or(0), 0, 25e3);
    within("an interferer's rate_hz", interferer.rate_hz.value_or(0), 0, 20e3);
    within("an interferer's on_s", interferer.on_s, 1e-3, longest_s);
    within("an interferer's off_s", interferer.off_s, 0, longest_s);
}

void check_schedule(const Scene& scene)
{
    if (scene.schedule == "random")
        return;
    require(scene.schedule == "standard", "schedule must be random or standard");
    within("ships, on the standard schedule,", scene.ships, 1, 5000);
    require(scene.messages.empty() && scene.script.empty() && scene.message_types.empty() &&
                !scene.collision_db,
            "the standard schedule takes no messages, script, message_types or collision_db");
}

/// Puts them in the order of their slots, if they have any.
void check_messages(std::vector<Scene::Message>& messages, double load)
{
    constexpr std::size_t most_in_a_slot = 64;
    for (const auto& message : messages) {
        check_payload(message.payload);
        require(!message.slot == !messages[0].slot, "give every message a slot, or none");
        require(message.slot || load > 0, "messages need a load above 0");
        within("a message's slot", message.slot.value_or(0), 0, longest_s / slot_s);
    }
    std::stable_sort(messages.begin(), messages.end(),
                     [](const auto& a, const auto& b) { return a.slot < b.slot; });
    for (std::size_t k = most_in_a_slot; k < messages.size() && messages[k].slot; ++k)
        require(messages[k].slot != messages[k - most_in_a_slot].slot,
                "over 64 messages share one slot");
}

void check_traffic(const Scene& scene)
{
    within("load", scene.load, 0, 1);
    within("ships", scene.ships, 0, 100'000);
    within("liars", scene.liars, 0, 1);
    within("odd_ships", scene.odd_ships, 0, 1);
    within("collisions", scene.collisions, 0, 1);
    within("collision_depth", scene.collision_depth, 2, 8);
    within("collision_db", scene.collision_db.value_or(0), 0, 100);
    within("collision_offset_bits", scene.collision_offset_bits, 0, slot_bits);
    for (const int type : scene.message_types)
        require(std::count(std::begin(simulated_types), std::end(simulated_types), type),
                "message_types takes 1 to 5, 8, 18, 21, 24 and 27; give others as messages");
    require(scene.messages.empty() || scene.script.empty(), "give messages or a script, not both");
    for (const auto& sent : scene.script) {
        check_payload(sent.payload);
        check_transmitter(sent.ebn0_db, sent.freq_offset_hz, sent.h, sent.bt, sent.clock_ppm);
        require(scene.channels.find(sent.channel) != std::string::npos,
                "the script's channels must be among " + scene.channels);
        check_echo(sent.echo, sent.echo_delay_us, sent.echo_phase_deg);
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
    within("gain_step_db", scene.gain_step_db, 0, 60);
    within("gain_steps_per_s", scene.gain_steps_per_s, 1e-3, 1000);
    within("sample_clock_ppm", scene.sample_clock_ppm, -1000, 1000);
    within("latitude", scene.latitude, -90, 90);
    within("longitude", scene.longitude, -180, 180);
    const auto [low, high] = scene.sector_deg;
    within("the start of sector_deg", low, -360, 360);
    within("the end of sector_deg", high, low, low + 360);
}

} // namespace

void check_level(double ebn0_db) { within("ebn0_db", ebn0_db, -50, 150); }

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
    check_paths(scene);
    check_schedule(scene);
    check_traffic(scene);
    check_messages(scene.messages, scene.load);
    within("the count of interferers", scene.interferers.size(), 0, 64);
    for (Interferer& interferer : scene.interferers) {
        check_interferer(interferer);
        interferer.channels = among(interferer.channels, scene.channels,
                                    "an interferer's channels must be among " + scene.channels);
        for (const char channel : interferer.channels)
            require(std::abs(channel_hz(channel) + interferer.offset_hz - scene.center_freq) <=
                        scene.sample_rate / 2,
                    "an interferer's offset_hz puts it outside the band");
    }
    check_station(scene);
    std::stable_sort(scene.script.begin(), scene.script.end(),
                     [](const auto& a, const auto& b) { return a.toa_s < b.toa_s; });
    return scene;
}

} // namespace gr::sparseais::ais
