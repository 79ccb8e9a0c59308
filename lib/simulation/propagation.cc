// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/propagation.h"

#include "ais/protocol/fields.h"
#include "ais/protocol/frame.h"

namespace gr::sparseais::ais {

Propagation::Propagation(const Scene& scene)
    : scene_(scene), fading_(scene.seed, Random::Stream::slow_fading),
      echoes_(scene.seed, Random::Stream::echoes)
{
}

void Propagation::apply(Transmission& sent)
{
    constexpr double steady_s = 60;
    const std::uint32_t ship = mmsi(sent.payload);
    if (scene_.slow_fading_db > 0) {
        Random own = fading_.of(ship);
        sent.ebn0_db +=
            scene_.slow_fading_db * own.wandering(own.uniform() + sent.toa_s / steady_s);
    }
    if (scene_.introductions && find_field(layout_of(sent.payload), FieldName::lon) &&
        introduced_[ship] < scene_.introductions) {
        ++introduced_[ship];
        sent.introduction = true;
        sent.ebn0_db = std::max(sent.ebn0_db, scene_.introduction_db);
    }
    if (scene_.echo > 0) {
        const auto [least_us, most_us] = scene_.echo_delay_us;
        sent.echo = scene_.echo;
        sent.echo_delay_us = echoes_.of(ship).uniform(least_us, most_us);
        sent.echo_phase_deg = scene_.echo_phase_deg.value_or(echoes_.spread(180));
    }
}

} // namespace gr::sparseais::ais
