// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/cancellation/successive_canceller.h"
#include "ais/receiver.h"
#include "dsp/vector_ops.h"

#include <stdexcept>

namespace gr::sparseais::ais {

std::vector<Burst> redemodulate(const Burst& burst)
{
    if (burst.antennas < 1 || burst.antennas > max_antennas || burst.length() > 60 * burst_rate)
        throw std::invalid_argument("a burst has 1 to 16 antennas and lasts at most a minute");
    const int length = burst.length();
    SuccessiveCanceller canceller(burst.channel, burst.antennas, 1);
    if (burst.noise_power > 0 && std::isfinite(burst.noise_power))
        canceller.stream().assume_noise(burst.noise_power);
    for (int antenna = 0; antenna < burst.antennas; ++antenna) {
        const auto first = burst.samples.begin() + antenna * length;
        Samples padded(first, first + length);
        padded.resize(round_up(length));
        split(padded.data(), padded.size(),
              canceller.stream().samples(antenna).append(padded.size()));
    }
    std::vector<Burst> found;
    canceller.finish(found);

    // In bits. Either synchroniser finds a burst again well within these.
    constexpr double hz_per_bit = 200, same_burst_bits = 4;
    const auto distance = [](const Burst& other) {
        return std::abs(other.toa_s * bit_rate - lead_bits) +
               std::abs(other.freq_offset_hz) / hz_per_bit;
    };
    std::stable_sort(found.begin(), found.end(),
                     [&](const Burst& a, const Burst& b) { return distance(a) < distance(b); });
    const bool found_itself = !found.empty() && distance(found.front()) < same_burst_bits;
    for (Burst& other : found) {
        const double later_s = other.toa_s - lead_bits / bit_rate;
        other.station = burst.station;
        other.toa_s = burst.toa_s;
        other.sample = burst.sample;
        other.unix_ns = burst.unix_ns;
        other.clock_sigma_s = burst.clock_sigma_s;
        other.slot = burst.slot;
        other.delay(later_s);
        other.freq_offset_hz += burst.freq_offset_hz;
    }
    if (!found_itself) {
        Burst unread = burst;
        unread.payload.clear();
        unread.symbols.clear();
        unread.response.clear();
        found.insert(found.begin(), std::move(unread));
    }
    return found;
}

} // namespace gr::sparseais::ais
