// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/traffic.h"

#include "ais/protocol/frame.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

class ScriptedTraffic : public Traffic {
public:
    explicit ScriptedTraffic(const Scene& scene) : script_(scene.script) {}

    std::vector<Transmission> until(double time_s) override
    {
        std::vector<Transmission> out;
        for (; next_ < script_.size() && script_[next_].toa_s < time_s + slot_s; ++next_) {
            out.push_back(script_[next_]);
            last_end_s_ = std::max(last_end_s_, end_of(out.back()));
        }
        return out;
    }

    std::optional<double> end_s() const override
    {
        return next_ < script_.size() ? std::nullopt : std::optional(last_end_s_);
    }

private:
    const std::vector<Transmission>& script_;
    std::size_t next_ = 0;
    double last_end_s_ = 0;
};

} // namespace

std::unique_ptr<Traffic> make_traffic(const Scene& scene)
{
    if (!scene.script.empty())
        return std::make_unique<ScriptedTraffic>(scene);
    if (!scene.messages.empty() && scene.messages[0].slot)
        return logged_traffic(scene);
    return scene.schedule == "standard" ? standard_traffic(scene) : random_traffic(scene);
}

double end_of(const Transmission& sent)
{
    const double bits = frame_symbols(sent.payload).size() + ramp_down_bits;
    return sent.toa_s + bits / (bit_rate * (1 + 1e-6 * sent.clock_ppm));
}

bool is_cut_off(const Transmission& sent, const Scene& scene)
{
    return scene.seconds > 0 && end_of(sent) > scene.seconds;
}

int slots_for(const Payload& payload)
{
    constexpr int overhead_bits = slot_bits - 168;
    return (8 * payload.size() + overhead_bits + slot_bits - 1) / slot_bits;
}

SlotGrid::SlotGrid(const Scene& scene, std::int64_t first, Random& random)
    : first_(first), first_s_(random.uniform(slot_s, 2 * slot_s)),
      step_s_(slot_s * (1 + 1e-6 * scene.sample_clock_ppm))
{
}

void SlotGrid::key(Transmission& sent, std::int64_t slot, double late_s, Random& random) const
{
    sent.toa_s = start_s(slot) + sent.range_m / light_m_s + ramp_bits / bit_rate + late_s;
    sent.phase_rad = random.spread(pi);
    sent.polarity = random.chance(0.5) ? 1 : -1;
}

void SlotGrid::key_in_frame(Transmission& sent, std::int64_t slot, const Ship& ship,
                            Random& random) const
{
    // As each ship on a recording from Long Beach repeats itself.
    constexpr double jitter_rms_s = 30e-6;
    // It listens for 20 bits and ramps up in 3, where others ramp up in 8.
    constexpr double carrier_sense_s = (20 + 3 - ramp_bits) / bit_rate;
    const double late_s = ship.lateness_s + ship.carrier_sense * carrier_sense_s;
    key(sent, slot, late_s + jitter_rms_s * random.normal(), random);
    sent.slot = slot % frame_slots;
}

} // namespace gr::sparseais::ais
