// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/cancellation/held_bursts.h"

#include "ais/acquisition/start_search.h"
#include "dsp/vector_ops.h"

#include <boost/range/algorithm_ext/erase.hpp>

namespace gr::sparseais::ais {

void HeldBursts::add(Held&& burst)
{
    boost::remove_erase_if(held_, [&](const Held& other) {
        return !other.subtracted && std::abs(other.first - burst.first) < StartSearch::nearby;
    });
    for (Held& other : held_)
        if (other.overlaps(burst)) {
            other.collided = burst.collided = true;
            other.stale |= burst.decoded();
            burst.stale |= other.decoded();
        }
    while (!heard_.empty() && heard_.front().at < stream_.begin())
        heard_.pop_front();
    if (burst.decoded())
        heard_.push_back({burst.at, burst.carrier, burst.power(), burst.payload});
    held_.push_back(std::move(burst));
}

Held HeldBursts::remove(Held& burst)
{
    Held removed = std::move(burst);
    held_.erase(held_.begin() + (&burst - held_.data()));
    return removed;
}

void HeldBursts::take_out(Held& burst, bool with_edges)
{
    if (with_edges)
        reader_.add_edges(stream_.at(burst.first), burst);
    stream_.add(burst, -1);
    burst.subtracted = true;
}

void HeldBursts::put_back(Held& burst)
{
    if (burst.subtracted)
        stream_.add(burst, 1);
    burst.subtracted = false;
}

void HeldBursts::refit_around(const Reading& burst, int rounds)
{
    for (int round = 0; round < rounds; ++round)
        for (Held& other : held_)
            if (other.decoded() && other.overlaps(burst)) {
                put_back(other);
                reader_.refit(stream_.at(other.first), other);
                take_out(other, true);
            }
}

void HeldBursts::erase_tail(Held& burst)
{
    constexpr int count = in_samples(4);
    put_back(burst);
    copy(stream_.at(burst.end())[0], count, burst.tail.resize(count));
    take_out(burst, false);
    burst.stale = true;
}

void HeldBursts::tidy_around(Held& burst)
{
    for (Held& other : held_)
        if (other.on_trial() && other.overlaps(burst))
            put_back(other);
    if (!burst.stale)
        return;
    refit_around(burst, stream_.antennas() > 1 ? 2 : 1);
    for (Held& other : held_)
        other.stale &= !other.overlaps(burst);
}

bool HeldBursts::is_repeat(const Reading& reading) const
{
    return std::any_of(heard_.begin(), heard_.end(), [&](const Heard& heard) {
        return std::abs(heard.at - reading.at) < 2 * StartSearch::nearby &&
               heard.payload == reading.payload;
    });
}

bool HeldBursts::has_original_of(const Reading& image, double carrier_sum)
{
    for (const Heard& heard : heard_) {
        const double bits_apart = std::abs(heard.at - image.at) / samples_per_bit;
        const double off_mirror_hz =
            std::abs(heard.carrier + image.carrier - carrier_sum) * burst_rate;
        const float stronger = heard.power / image.power();
        if (image.decoded() ? bits_apart < 2 && stronger > 4 && heard.payload == image.payload
                            : bits_apart < 0.5 && stronger > 30 && off_mirror_hz < 50)
            return true;
    }
    // One that has not been decoded is still in the samples.
    const auto add_those_on_trial = [&](float sign) {
        for (const Held& held : held_)
            if (held.on_trial())
                stream_.add(held, sign);
    };
    add_those_on_trial(1);
    const bool found = stream_.holds_original_of(image, carrier_sum);
    add_those_on_trial(-1);
    return found;
}

} // namespace gr::sparseais::ais
