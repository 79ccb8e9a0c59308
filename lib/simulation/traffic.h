// SPDX-License-Identifier: GPL-3.0-or-later
// Who sends what in which slot.
#pragma once

#include "simulation/fleet.h"

namespace gr::sparseais::ais {

/// A transmitter stays keyed this long after the closing flag, while its power falls.
constexpr int ramp_down_bits = 4;
constexpr double light_m_s = 299'792'458;

class Traffic {
public:
    /// `scene` must have passed `checked`, and outlive this.
    explicit Traffic(const Scene& scene);

    /// Those not yet given that key up before `time_s`, and perhaps some later ones, in order of
    /// their slots.
    std::vector<Transmission> until(double time_s);

    /// When the last burst ends, once no more will come.
    std::optional<double> end_s() const;

private:
    void fill_slot(int channel, std::vector<Transmission>& out);
    const Scene::Message* next_given(char channel) const;
    double slot_time(std::int64_t slot) const;

    const Scene& scene_;
    Random fleet_random_, slot_random_, message_random_;
    std::vector<Ship> ships_;
    /// Per ship and per channel, the first slot in which it is free.
    std::vector<std::int64_t> ship_free_, channel_free_;
    std::uint64_t ships_made_ = 0;
    double first_slot_s_, last_end_s_ = 0;
    std::int64_t slot_ = 0;
    /// Into the script or the messages.
    std::size_t next_ = 0;
};

} // namespace gr::sparseais::ais
