// SPDX-License-Identifier: GPL-3.0-or-later
// Who sends what in which slot.
#pragma once

#include "simulation/fleet.h"

#include <memory>

namespace gr::sparseais::ais {

/// A transmitter stays keyed this long after the closing flag, while its power falls.
constexpr int ramp_down_bits = 4;
constexpr double light_m_s = 299'792'458;
constexpr double slot_s = slot_bits / bit_rate;
constexpr int frame_slots = 2250;

class Traffic {
public:
    virtual ~Traffic() = default;

    /// Those not yet given that key up before `time_s`, and perhaps some later ones, in order of
    /// their slots.
    virtual std::vector<Transmission> until(double time_s) = 0;

    /// When the last burst ends, once no more will come.
    virtual std::optional<double> end_s() const { return std::nullopt; }
};

/// `scene` must have passed `checked`, and outlive the result.
std::unique_ptr<Traffic> make_traffic(const Scene& scene);
/// Its choices.
std::unique_ptr<Traffic> random_traffic(const Scene& scene);
std::unique_ptr<Traffic> standard_traffic(const Scene& scene);
std::unique_ptr<Traffic> logged_traffic(const Scene& scene);

double end_of(const Transmission& sent);
bool is_cut_off(const Transmission& sent, const Scene& scene);
int slots_for(const Payload& payload);

/// The slots in the station's time. The scene starts one to two slots before `first`.
class SlotGrid {
public:
    SlotGrid(const Scene& scene, std::int64_t first, Random& random);

    std::int64_t first() const { return first_; }
    double start_s(std::int64_t slot) const { return first_s_ + (slot - first_) * step_s_; }

    /// Gives `sent` its arrival, phase and polarity. It keys up `late_s` after the slot's start.
    void key(Transmission& sent, std::int64_t slot, double late_s, Random& random) const;
    /// The same for a ship that keeps the frame, with the timing of a real one.
    void key_in_frame(Transmission& sent, std::int64_t slot, const Ship& ship,
                      Random& random) const;

private:
    std::int64_t first_;
    double first_s_, step_s_;
};

} // namespace gr::sparseais::ais
