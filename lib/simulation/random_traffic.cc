// SPDX-License-Identifier: GPL-3.0-or-later
// Any ship in any slot, at any load.
#include "simulation/messages.h"
#include "simulation/traffic.h"

#include <algorithm>
#include <utility>

namespace gr::sparseais::ais {
namespace {

constexpr double jitter_bits = 3;

struct Sender {
    Ship ship;
    /// The first slot in which it is free.
    std::int64_t free = 0;
    std::uint64_t messages = 0;
    /// Of its next type 24.
    int part = 0;
};

int next_type(const Sender& sender, char channel, Random& random)
{
    const double draw = random.uniform();
    if (channel == 'C' || channel == 'D')
        return 27;
    // An early name gives short scenes something to show.
    const bool names_itself = sender.messages == 1 || draw < 0.08;
    switch (sender.ship.kind) {
    case Ship::Kind::class_a:
        return names_itself ? 5 : draw < 0.2 ? 3 : 1;
    case Ship::Kind::class_b:
        return names_itself || sender.part ? 24 : 18;
    case Ship::Kind::base_station:
        return draw < 0.2 ? 8 : 4;
    default:
        return 21;
    }
}

class RandomTraffic : public Traffic {
public:
    explicit RandomTraffic(const Scene& scene)
        : scene_(scene), fleet_random_(scene.seed, Random::Stream::fleet),
          slot_random_(scene.seed, Random::Stream::slots),
          message_random_(scene.seed, Random::Stream::messages), grid_(scene, 0, slot_random_),
          channel_free_(scene.channels.size())
    {
        for (int k = 0; k < scene.ships; ++k)
            senders_.push_back(launch());
    }

    std::vector<Transmission> until(double time_s) override
    {
        std::vector<Transmission> out;
        for (; grid_.start_s(slot_) < time_s; ++slot_)
            for (std::size_t channel = 0; channel < channel_free_.size(); ++channel)
                if (channel_free_[channel] <= slot_ && slot_random_.chance(scene_.load))
                    fill_slot(channel, out);
        return out;
    }

    std::optional<double> end_s() const override
    {
        if (scene_.messages.empty() || next_ < scene_.messages.size())
            return std::nullopt;
        return last_end_s_;
    }

private:
    Sender launch() { return {Ship(scene_, ships_made_++, fleet_random_)}; }
    Sender* free_sender();
    const Scene::Message* next_given(char channel) const;
    Payload next_message(Sender& sender, char channel);
    void fill_slot(int channel, std::vector<Transmission>& out);

    const Scene& scene_;
    Random fleet_random_, slot_random_, message_random_;
    const SlotGrid grid_;
    std::vector<Sender> senders_;
    /// Without a fleet, the sender of the latest burst.
    std::optional<Sender> stranger_;
    /// The first slot in which each channel is free.
    std::vector<std::int64_t> channel_free_;
    std::uint64_t ships_made_ = 0;
    double last_end_s_ = 0;
    std::int64_t slot_ = 0;
    /// Into the given messages.
    std::size_t next_ = 0;
};

Sender* RandomTraffic::free_sender()
{
    if (senders_.empty())
        return &stranger_.emplace(launch());
    const std::size_t first = slot_random_.integer(0, senders_.size() - 1);
    for (std::size_t k = 0; k < senders_.size(); ++k)
        if (Sender& sender = senders_[(first + k) % senders_.size()]; sender.free <= slot_)
            return &sender;
    return nullptr;
}

const Scene::Message* RandomTraffic::next_given(char channel) const
{
    if (next_ == scene_.messages.size())
        return nullptr;
    const auto& message = scene_.messages[next_];
    const bool bound = scene_.channels.find(message.channel) != std::string::npos;
    return bound && message.channel != channel ? nullptr : &message;
}

Payload RandomTraffic::next_message(Sender& sender, char channel)
{
    Random& random = message_random_;
    const auto& types = scene_.message_types;
    const int type = types.empty() ? next_type(sender, channel, random) : random.pick(types);
    const int part = type == 24 ? std::exchange(sender.part, !sender.part) : 0;
    ++sender.messages;
    const double time_s = grid_.start_s(slot_);
    const Occasion occasion{type, part, time_s, time_s, random.integer(0, (1 << 17) - 1)};
    return compose(scene_, sender.ship, occasion, random);
}

void RandomTraffic::fill_slot(int channel, std::vector<Transmission>& out)
{
    const std::size_t first = out.size();
    const char letter = scene_.channels[channel];
    const double start_s = grid_.start_s(slot_);
    const int depth = slot_random_.chance(scene_.collisions) ? scene_.collision_depth : 1;
    for (int layer = 0; layer < depth; ++layer) {
        const Scene::Message* given = next_given(letter);
        Sender* sender = given || scene_.messages.empty() ? free_sender() : nullptr;
        if (!sender)
            break;

        Transmission sent = sender->ship.transmission(sender->ship.track.at(start_s).place);
        sent.payload = given ? given->payload : next_message(*sender, letter);
        sent.channel = letter;
        const double late_bits = jitter_bits + (layer ? scene_.collision_offset_bits : 0);
        grid_.key(sent, slot_, slot_random_.uniform(0, late_bits) / bit_rate, slot_random_);
        if (layer && scene_.collision_db)
            sent.ebn0_db = out.back().ebn0_db - *scene_.collision_db;
        if (is_cut_off(sent, scene_))
            break;

        const double end_s = end_of(sent);
        sender->free = slot_ + static_cast<int>(std::ceil((end_s - start_s) / slot_s));
        channel_free_[channel] = std::max(channel_free_[channel], sender->free);
        if (given && ++next_ == scene_.messages.size() && scene_.repeat)
            next_ = 0;
        last_end_s_ = std::max(last_end_s_, end_s);
        out.push_back(std::move(sent));
    }
    for (std::size_t k = first; k < out.size(); ++k)
        out[k].collided = out.size() > first + 1;
}

} // namespace

std::unique_ptr<Traffic> random_traffic(const Scene& scene)
{
    return std::make_unique<RandomTraffic>(scene);
}

} // namespace gr::sparseais::ais
