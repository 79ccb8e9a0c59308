// SPDX-License-Identifier: GPL-3.0-or-later
// Ships that share the slots as ITU-R M.1371 has them do, at its reporting rates.
#include "simulation/messages.h"
#include "simulation/slot_map.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

constexpr int slots_in(double seconds) { return seconds * frame_slots / 60; }

/// A SOTDMA slot is kept for this many further frames.
constexpr int least_timeout = 3, most_timeout = 7;
/// Above this speed, a class A ship reports every 6 s and not every 10.
constexpr double fast_m_s = 14 * m_s_per_knot;
/// While it turns, it reports three times as often.
constexpr int extra_reports = 2;
constexpr int static_interval = slots_in(360), slow_interval = slots_in(180);
/// Random access and carrier sense choose within this many slots, either way.
constexpr int random_reach = 75, carrier_sense_reach = slots_in(5);
/// The fixed communication state of a carrier-sense unit.
constexpr int carrier_sense_state = 0b1100000000000000110;

/// `increment` leads to the first of `slots` on this channel; 0 announces nothing.
int itdma_state(int increment, int slots, bool keep)
{
    // Slot codes 5 to 7 add this to the increment.
    constexpr int far = 8192;
    return increment % far << 4 | (slots - 1 + 5 * (increment >= far)) << 1 | keep;
}

/// One message that a ship is going to send.
struct Duty {
    enum class Access {
        /// Holds its slot from frame to frame.
        sotdma,
        /// Announces the next of its `repeats`.
        itdma,
        /// Random access or carrier sense.
        unannounced,
    };
    int ship;
    Access access;
    int type;
    /// Slots to the next such message on this channel, and how far from there it may fall.
    int interval, reach;
    int part = 0;
    char channel = 0;
    std::int64_t nominal = 0;
    /// How many more follow; negative for no end.
    int repeats = -1;
    int timeout = 0;

    SlotMap::Claim claim() const
    {
        return {ship, channel, type == 5 || type == 21 ? 2 : 1, 1 + timeout};
    }
};
using Access = Duty::Access;

class StandardTraffic : public Traffic {
public:
    explicit StandardTraffic(const Scene& scene);
    std::vector<Transmission> until(double time_s) override;

private:
    void enlist(int index);
    void start(Duty duty, const char* channels, int interval, int phase);
    std::int64_t plan(const Duty& duty);
    int plan_next(Duty duty);
    int hold_slot(Duty duty, int& type);
    std::optional<Duty> errand(const Duty& report);
    void send(const Duty& duty, std::vector<Transmission>& out);

    const Scene& scene_;
    Random random_, message_random_;
    const SlotGrid grid_;
    std::vector<Ship> ships_;
    /// The slot from which each ship's voyage data are due.
    std::vector<std::int64_t> voyage_due_;
    SlotMap slots_;
    std::multimap<std::int64_t, Duty> agenda_;
    /// Counted from midnight, UTC.
    std::int64_t now_;
};

StandardTraffic::StandardTraffic(const Scene& scene)
    : scene_(scene), random_(scene.seed, Random::Stream::slots),
      message_random_(scene.seed, Random::Stream::messages),
      grid_(scene, random_.integer(frame_slots, slots_in(86400)), random_), now_(grid_.first() - 1)
{
    Random fleet(scene.seed, Random::Stream::fleet);
    for (int index = 0; index < scene.ships; ++index) {
        ships_.emplace_back(scene, index, fleet);
        voyage_due_.push_back(now_ + random_.integer(0, static_interval));
        enlist(index);
    }
}

/// The scene opens on ships that have long been under way, so each is anywhere in its cycle.
void StandardTraffic::enlist(int index)
{
    const Ship& ship = ships_[index];
    const int phase = random_.integer(0, 2 * static_interval - 1);
    const auto every = [&](int interval, Access access, int type, int reach) {
        start({index, access, type, 2 * interval, reach}, "AB", interval, phase);
    };
    const auto by_sotdma = [&](int seconds, int type) {
        const int interval = slots_in(seconds);
        for (int offset = 0; offset < frame_slots; offset += 2 * interval)
            start({index, Access::sotdma, type, frame_slots, interval / 10}, "AB", interval,
                  phase + offset);
    };
    const auto by_the_way = [&](int type, int part) {
        start({index, Access::unannounced, type, 2 * static_interval, random_reach, part}, "AB",
              static_interval, phase + slots_in(15 + 10 * part));
    };
    switch (ship.kind) {
    case Ship::Kind::class_a:
        if (ship.moored) {
            every(slow_interval, Access::itdma, 3, random_reach);
            by_the_way(5, 0);
        } else {
            by_sotdma(ship.track.speed_m_s > fast_m_s ? 6 : 10, 1);
        }
        start({index, Access::unannounced, 27, 2 * slow_interval, carrier_sense_reach}, "CD",
              slow_interval, phase + slow_interval / 2);
        break;
    case Ship::Kind::class_b:
        if (ship.carrier_sense)
            every(slots_in(30), Access::unannounced, 18, carrier_sense_reach);
        else
            by_sotdma(30, 18);
        by_the_way(24, 0);
        by_the_way(24, 1);
        break;
    case Ship::Kind::base_station:
        by_sotdma(10, 4);
        break;
    case Ship::Kind::buoy:
        every(slow_interval, Access::unannounced, 21, random_reach);
    }
}

/// On two `channels` in turn, `interval` slots apart.
void StandardTraffic::start(Duty duty, const char* channels, int interval, int phase)
{
    for (const int k : {0, 1}) {
        duty.channel = channels[k];
        duty.nominal = grid_.first() + (phase + k * interval) % duty.interval;
        if (duty.access == Access::sotdma)
            duty.timeout = random_.integer(0, random_.integer(least_timeout, most_timeout));
        plan(duty);
    }
}

/// Returns the slot that it got.
std::int64_t StandardTraffic::plan(const Duty& duty)
{
    // Of the bursts in shared slots, half came second.
    const bool deaf = random_.chance(scene_.collisions / (1 + scene_.collisions));
    const std::int64_t earliest = std::max(duty.nominal - duty.reach, now_ + 1);
    const std::int64_t slot =
        slots_.take(duty.claim(), earliest, duty.nominal + duty.reach, deaf, random_);
    agenda_.emplace(slot, duty);
    return slot;
}

/// Returns the slots until then, or 0 after the last.
int StandardTraffic::plan_next(Duty duty)
{
    if (duty.repeats == 0)
        return 0;
    duty.repeats -= duty.repeats > 0;
    duty.nominal += duty.interval;
    return plan(duty) - now_;
}

/// What a class A ship under way must fit in before its next SOTDMA slot on this channel.
std::optional<Duty> StandardTraffic::errand(const Duty& report)
{
    Duty duty = report;
    duty.timeout = duty.repeats = 0;
    if (now_ >= voyage_due_[duty.ship] && report.timeout > 0) {
        voyage_due_[duty.ship] += static_interval;
        duty.access = Access::unannounced;
        duty.type = 5;
        duty.reach = random_reach;
        duty.nominal = now_ + 10 + duty.reach;
        return duty;
    }
    if (ships_[duty.ship].track.at(grid_.start_s(now_)).turn_rad_s == 0)
        return std::nullopt;
    const int interval = slots_in(ships_[duty.ship].track.speed_m_s > fast_m_s ? 6 : 10);
    duty.access = Access::itdma;
    duty.type = 3;
    duty.interval = 2 * interval / (1 + extra_reports);
    duty.reach = duty.interval / 10;
    duty.nominal += duty.interval;
    duty.repeats = extra_reports - 1;
    return duty;
}

/// Keeps the slot for the next frame, or moves. Returns the communication state that says so.
int StandardTraffic::hold_slot(Duty duty, int& type)
{
    const auto extra = type == 1 ? errand(duty) : std::nullopt;
    const int increment = extra ? plan(*extra) - now_ : 0;
    const int timeout = duty.timeout;
    if (timeout == 0) {
        duty.timeout = random_.integer(least_timeout, most_timeout);
        return plan_next(duty);
    }
    --duty.timeout;
    duty.nominal += frame_slots;
    agenda_.emplace(now_ + frame_slots, duty);
    if (extra) {
        type = 3;
        return itdma_state(increment, extra->claim().slots, true);
    }
    const std::int64_t minutes = now_ / frame_slots;
    const int news = timeout == 1       ? minutes / 60 % 24 << 9 | minutes % 60 << 2
                     : timeout % 2 == 0 ? now_ % frame_slots
                                        : ships_.size() - 1;
    return timeout << 14 | news;
}

void StandardTraffic::send(const Duty& duty, std::vector<Transmission>& out)
{
    const Ship& ship = ships_[duty.ship];
    Occasion occasion{duty.type, duty.part, grid_.start_s(now_), now_ * slot_s, 0};
    if (duty.access == Access::sotdma) {
        occasion.radio = hold_slot(duty, occasion.type);
    } else {
        const int increment = plan_next(duty);
        occasion.radio =
            ship.carrier_sense ? carrier_sense_state : itdma_state(increment, 1, false);
    }
    Transmission sent = ship.transmission(ship.track.at(occasion.time_s).place);
    sent.payload = compose(scene_, ship, occasion, message_random_);
    sent.channel = duty.channel;
    sent.collided = slots_.is_shared({duty.ship, duty.channel, slots_for(sent.payload)}, now_);
    grid_.key_in_frame(sent, now_, ship, random_);
    if (scene_.channels.find(sent.channel) != std::string::npos && !is_cut_off(sent, scene_))
        out.push_back(std::move(sent));
}

std::vector<Transmission> StandardTraffic::until(double time_s)
{
    std::vector<Transmission> out;
    while (grid_.start_s(agenda_.begin()->first) < time_s + slot_s) {
        const auto due = agenda_.extract(agenda_.begin());
        now_ = due.key();
        slots_.forget_before(now_);
        send(due.mapped(), out);
    }
    return out;
}

} // namespace

std::unique_ptr<Traffic> standard_traffic(const Scene& scene)
{
    return std::make_unique<StandardTraffic>(scene);
}

} // namespace gr::sparseais::ais
