// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/traffic.h"

#include "ais/protocol/frame.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

constexpr double slot_s = slot_bits / bit_rate;
constexpr double jitter_bits = 3;

double end_of(const Transmission& sent)
{
    const double bits = frame_symbols(sent.payload).size() + ramp_down_bits;
    return sent.toa_s + bits / (bit_rate * (1 + 1e-6 * sent.clock_ppm));
}

} // namespace

Traffic::Traffic(const Scene& scene)
    : scene_(scene), fleet_random_(scene.seed, Random::Stream::fleet),
      slot_random_(scene.seed, Random::Stream::slots),
      message_random_(scene.seed, Random::Stream::messages), ship_free_(scene.ships),
      channel_free_(scene.channels.size()), first_slot_s_(slot_random_.uniform(slot_s, 2 * slot_s))
{
    while (ships_made_ < ship_free_.size())
        ships_.emplace_back(scene, ships_made_++, fleet_random_);
}

double Traffic::slot_time(std::int64_t slot) const { return first_slot_s_ + slot * slot_s; }

std::vector<Transmission> Traffic::until(double time_s)
{
    std::vector<Transmission> out;
    const auto& script = scene_.script;
    for (; next_ < script.size() && script[next_].toa_s < time_s + slot_s; ++next_) {
        out.push_back(script[next_]);
        last_end_s_ = std::max(last_end_s_, end_of(out.back()));
    }
    for (; script.empty() && slot_time(slot_) < time_s; ++slot_)
        for (std::size_t channel = 0; channel < channel_free_.size(); ++channel)
            if (channel_free_[channel] <= slot_ && slot_random_.chance(scene_.load))
                fill_slot(channel, out);
    return out;
}

std::optional<double> Traffic::end_s() const
{
    const std::size_t given = scene_.script.size() + scene_.messages.size();
    if (given == 0 || next_ < given)
        return std::nullopt;
    return last_end_s_;
}

const Scene::Message* Traffic::next_given(char channel) const
{
    if (next_ == scene_.messages.size())
        return nullptr;
    const auto& message = scene_.messages[next_];
    const bool bound = scene_.channels.find(message.channel) != std::string::npos;
    return bound && message.channel != channel ? nullptr : &message;
}

void Traffic::fill_slot(int channel, std::vector<Transmission>& out)
{
    const std::size_t first = out.size();
    const int depth = slot_random_.chance(scene_.collisions) ? scene_.collision_depth : 1;
    for (int layer = 0; layer < depth; ++layer) {
        const Scene::Message* given = next_given(scene_.channels[channel]);
        if (!given && !scene_.messages.empty())
            break;

        std::optional<Ship> stranger;
        std::size_t index = 0;
        if (ships_.empty()) {
            stranger.emplace(scene_, ships_made_++, fleet_random_);
        } else {
            index = slot_random_.integer(0, ships_.size() - 1);
            std::size_t tried = 0;
            for (; tried < ships_.size() && ship_free_[index] > slot_; ++tried)
                index = (index + 1) % ships_.size();
            if (tried == ships_.size())
                break;
        }
        Ship& ship = stranger ? *stranger : ships_[index];

        const double start_s = slot_time(slot_);
        Transmission sent = ship.transmission(start_s);
        sent.payload = given ? given->payload : ship.next_message(scene_, start_s, message_random_);
        sent.channel = scene_.channels[channel];
        const double late_bits = jitter_bits + (layer ? scene_.collision_offset_bits : 0);
        sent.toa_s = start_s + sent.range_m / light_m_s +
                     (ramp_bits + slot_random_.uniform(0, late_bits)) / bit_rate;
        sent.phase_rad = slot_random_.spread(pi);
        sent.polarity = slot_random_.chance(0.5) ? 1 : -1;
        if (layer && scene_.collision_db)
            sent.ebn0_db = out.back().ebn0_db - *scene_.collision_db;

        const double end_s = end_of(sent);
        if (scene_.seconds > 0 && end_s > scene_.seconds)
            break;
        const auto free = slot_ + static_cast<int>(std::ceil((end_s - start_s) / slot_s));
        channel_free_[channel] = std::max(channel_free_[channel], free);
        if (!stranger)
            ship_free_[index] = free;
        if (given && ++next_ == scene_.messages.size() && scene_.repeat)
            next_ = 0;
        last_end_s_ = std::max(last_end_s_, end_s);
        out.push_back(std::move(sent));
    }
    for (std::size_t k = first; k < out.size(); ++k)
        out[k].collided = out.size() > first + 1;
}

} // namespace gr::sparseais::ais
