// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/burst_merger.h"

#include <algorithm>

namespace gr::sparseais::ais {

void BurstMerger::add(Burst&& burst)
{
    recent_.push_back({burst.channel, burst.toa_s, channel_hz(burst.channel) + burst.freq_offset_hz,
                       burst.snr_db, burst.payload});
    while (recent_.front().toa_s < burst.toa_s - 0.4)
        recent_.pop_front();
    const auto later = [&](const Burst& other) { return other.toa_s > burst.toa_s; };
    waiting_.insert(std::find_if(waiting_.begin(), waiting_.end(), later), std::move(burst));
}

bool BurstMerger::is_ghost(const Burst& burst) const
{
    const double mirror_hz = 2 * centre_hz_ - channel_hz(burst.channel) - burst.freq_offset_hz;
    return std::any_of(recent_.begin(), recent_.end(), [&](const Mark& other) {
        const double bits_apart = std::abs(other.toa_s - burst.toa_s) * bit_rate;
        if (other.channel == burst.channel || other.snr_db < burst.snr_db + 6 || bits_apart > 2)
            return false;
        if (burst.crc_ok() && !other.payload.empty())
            return burst.payload == other.payload;
        return other.snr_db > burst.snr_db + 15 && bits_apart < 0.3 &&
               std::abs(other.carrier_hz - mirror_hz) < 50;
    });
}

void BurstMerger::release(double settled_s, double now_s, std::vector<Burst>& found)
{
    // A long burst on one channel must not hold up the other's messages.
    constexpr double longest_wait_s = 0.06;
    for (auto burst = waiting_.begin(); burst != waiting_.end();) {
        const double end_s = burst->toa_s + burst->length() / burst_rate;
        if (burst->toa_s + 2 / bit_rate > settled_s && end_s + longest_wait_s > now_s) {
            ++burst;
            continue;
        }
        if (!is_ghost(*burst))
            found.push_back(std::move(*burst));
        burst = waiting_.erase(burst);
    }
}

} // namespace gr::sparseais::ais
