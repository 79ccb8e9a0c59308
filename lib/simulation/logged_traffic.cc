// SPDX-License-Identifier: GPL-3.0-or-later
// Given messages in given slots, each MMSI with a transmitter of its own.
#include "ais/protocol/fields.h"
#include "ais/protocol/frame.h"
#include "simulation/traffic.h"

#include <algorithm>
#include <map>

namespace gr::sparseais::ais {
namespace {

/// A network's log holds ships that no one station hears. Those get a simulated place.
constexpr double furthest_m = 200e3;

struct Sender {
    Ship ship;
    /// The latest that it has reported, or else the first that it will.
    std::optional<Place> claimed = {};
};

std::optional<Place> claimed_place(const Scene& scene, const Payload& payload)
{
    const Field* field = find_field(layout_of(payload), FieldName::lon);
    const auto lon = available(payload, FieldName::lon), lat = available(payload, FieldName::lat);
    // The coarse positions are too coarse, or not the sender's own.
    if (!lon || !lat || field->most != 180 * units_per_degree)
        return std::nullopt;
    const Position position{1.0 * *lon / units_per_degree, 1.0 * *lat / units_per_degree};
    return place_of(scene, position, furthest_m);
}

class LoggedTraffic : public Traffic {
public:
    explicit LoggedTraffic(const Scene& scene)
        : scene_(scene), messages_(scene.messages), random_(scene.seed, Random::Stream::slots),
          grid_(scene, *messages_[0].slot, random_), collided_(messages_.size())
    {
        meet_senders();
        find_collisions();
    }

    std::vector<Transmission> until(double time_s) override
    {
        std::vector<Transmission> out;
        while (next_ < messages_.size() && grid_.start_s(next_slot()) < time_s + slot_s) {
            send_next(out);
            if (++next_ == messages_.size() && scene_.repeat) {
                // Whole frames later, so that the slot numbers stay true.
                const std::int64_t span = end_slot(messages_.back()) - grid_.first();
                shift_ += (span + frame_slots - 1) / frame_slots * frame_slots;
                next_ = 0;
            }
        }
        return out;
    }

    std::optional<double> end_s() const override
    {
        return next_ < messages_.size() ? std::nullopt : std::optional(last_end_s_);
    }

private:
    static std::int64_t end_slot(const Scene::Message& message)
    {
        return *message.slot + slots_for(message.payload);
    }
    std::int64_t next_slot() const { return *messages_[next_].slot + shift_; }
    char channel_of(const Scene::Message& message) const
    {
        return message.channel ? message.channel : scene_.channels[0];
    }
    void meet_senders();
    void find_collisions();
    void send_next(std::vector<Transmission>& out);

    const Scene& scene_;
    const std::vector<Scene::Message>& messages_;
    Random random_;
    const SlotGrid grid_;
    std::map<std::uint32_t, Sender> senders_;
    std::vector<bool> collided_;
    std::size_t next_ = 0;
    std::int64_t shift_ = 0;
    double last_end_s_ = 0;
};

void LoggedTraffic::meet_senders()
{
    const Random fleet(scene_.seed, Random::Stream::fleet);
    for (const auto& message : messages_) {
        const std::uint32_t number = mmsi(message.payload);
        if (!senders_.count(number)) {
            Random own = fleet.of(number);
            senders_.emplace(number, Sender{Ship(scene_, senders_.size(), own)});
        }
        Sender& sender = senders_.at(number);
        sender.ship.carrier_sense |= available(message.payload, FieldName::carrier_sense) == 1;
        if (!sender.claimed)
            sender.claimed = claimed_place(scene_, message.payload);
    }
}

void LoggedTraffic::find_collisions()
{
    std::map<char, std::size_t> last_to_end;
    for (std::size_t k = 0; k < messages_.size(); ++k) {
        std::size_t& last = last_to_end.try_emplace(channel_of(messages_[k]), k).first->second;
        if (last != k && end_slot(messages_[last]) > *messages_[k].slot)
            collided_[last] = collided_[k] = true;
        if (end_slot(messages_[k]) > end_slot(messages_[last]))
            last = k;
    }
}

void LoggedTraffic::send_next(std::vector<Transmission>& out)
{
    const Scene::Message& message = messages_[next_];
    auto& [ship, claimed] = senders_.at(mmsi(message.payload));
    if (const auto place = claimed_place(scene_, message.payload))
        claimed = place;
    Transmission sent = ship.transmission(claimed ? *claimed / ship.lie : ship.track.centre);
    sent.payload = message.payload;
    sent.channel = channel_of(message);
    sent.collided = collided_[next_];
    grid_.key_in_frame(sent, next_slot(), ship, random_);
    last_end_s_ = std::max(last_end_s_, end_of(sent));
    if (scene_.channels.find(sent.channel) != std::string::npos && !is_cut_off(sent, scene_))
        out.push_back(std::move(sent));
}

} // namespace

std::unique_ptr<Traffic> logged_traffic(const Scene& scene)
{
    return std::make_unique<LoggedTraffic>(scene);
}

} // namespace gr::sparseais::ais
