// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/cancellation/burst_finder.h"

namespace gr::sparseais::ais {

constexpr int nearby = StartSearch::nearby, patience = StartSearch::patience;
// Eb/N0, as a ratio, above which a burst may well, and surely does, fail for more than noise.
constexpr float fair_snr = 8, strong_snr = 11;

BurstFinder::BurstFinder(char channel, int antennas, float noise_share)
    : channel_(channel), stream_(antennas, noise_share)
{
}

void BurstFinder::assume_noise(float density)
{
    stream_.assume_noise(density);
    reader_.assume_noise(density);
    reader_.set_noise_floor(density);
}

void BurstFinder::beware_of(BurstFinder& other, double sum_hz)
{
    mirrored_ = &other;
    mirror_sum_ = sum_hz / burst_rate;
}

std::int64_t BurstFinder::settled() const
{
    std::int64_t position = search_.searched_to();
    for (const Held& burst : held_.all())
        position = std::min(position, burst.first);
    return position;
}

void BurstFinder::work(std::vector<Burst>& found)
{
    while (stream_.end() >= wait_for_ && step())
        release(found);
    release(found);
    stream_.settle(settled());
    reader_.set_noise_floor(stream_.noise_density());
}

void BurstFinder::finish(std::vector<Burst>& found)
{
    for (const std::int64_t last = stream_.end(); settled() < last; work(found))
        for (int antenna = 0; antenna < stream_.antennas(); ++antenna)
            stream_.samples(antenna).append_zeros(in_samples(slot_bits));
}

bool BurstFinder::ready_for(std::int64_t position)
{
    wait_for_ = position;
    return stream_.end() >= wait_for_;
}

/// False if it must wait for more samples, as for `attempt` and `dig`.
bool BurstFinder::step()
{
    if (const auto suspect = search_.next_suspect())
        return dig(*suspect);
    if (const auto trigger = search_.next_trigger())
        return attempt(*trigger);
    return search_.scan(stream_);
}

bool BurstFinder::attempt(const Trigger& trigger)
{
    if (!ready_for(trigger.at + BurstReader::first_need))
        return false;
    Held burst;
    const auto judge = [&](const Sync& sync) { return stands_out(sync, trigger.at); };
    const auto result = reader_.read(stream_.at(trigger.at), stream_.end() - trigger.at, trigger,
                                     stream_.noise_powers(), judge, burst);
    if (result == BurstReader::Result::more_samples)
        return ready_for(trigger.at + reader_.need());
    search_.drop_triggers_to(trigger.at + in_samples(12));
    burst.shift(trigger.at);
    if (burst.decoded()) {
        accept(std::move(burst));
    } else if (result == BurstReader::Result::read && is_burst(burst)) {
        const auto above = [&](const Held& other) {
            return other.decoded() && other.overlaps(burst);
        };
        if (!burst.drowned && stream_.snr(burst) > fair_snr &&
            (crowded(burst) || held_.find(above)))
            search_.suspect(burst.first);
        held_.add(std::move(burst));
    }
    return true;
}

/// Inside a burst that could not be read, data now and then look like a preamble.
bool BurstFinder::stands_out(const Sync& sync, std::int64_t position)
{
    const Held* around = held_.find([&](const Held& other) {
        return !other.subtracted && !other.drowned && position > other.first - nearby &&
               position < other.end() - nearby;
    });
    return sync.quality > (!around                                     ? 0.35f
                           : sync.amplitude > 1.1f * around->amplitude ? 0.5f
                                                                       : 0.8f);
}

bool BurstFinder::dig(std::int64_t position)
{
    if (!ready_for(position + BurstReader::first_need))
        return false;
    // Whatever comes in, the time spent here stays in proportion to the stream's.
    constexpr int samples_per_dig = in_samples(slot_bits) / 6, most_saved = 16;
    dig_debt_to_ = std::max(dig_debt_to_, search_.reached() - most_saved * samples_per_dig);
    const float data_snr = stream_.excess_snr(position + in_samples(40), in_samples(160));
    if (dig_debt_to_ > search_.reached() || data_snr < 2.5f) {
        search_.drop_suspects_near(position, 1);
        return true;
    }
    Held burst;
    const auto result =
        reader_.dig(stream_.at(position), stream_.end() - position, stream_.noise_powers(), burst);
    if (result == BurstReader::Result::more_samples)
        return ready_for(position + reader_.need());
    search_.drop_suspects_near(position, 1);
    dig_debt_to_ += samples_per_dig;
    burst.shift(position);
    if (burst.decoded()) {
        accept(std::move(burst));
        return true;
    }
    // The first, quick reading stands if this one came to nothing or lost track of the burst.
    const bool read = result == BurstReader::Result::read && is_burst(burst);
    Held* quick = held_.find([&](const Held& other) {
        return !other.subtracted && std::abs(other.first - position) < nearby;
    });
    if (quick) {
        Held earlier = held_.remove(*quick);
        if (!read || earlier.end() > burst.end() + in_samples(slot_bits / 2))
            burst = std::move(earlier);
    }
    if (quick || read)
        persist_with(std::move(burst));
    return true;
}

/// Whether a failed reading is more than noise, or than what a subtraction left behind.
bool BurstFinder::is_burst(const Reading& reading)
{
    const auto above = [&](const Held& other) {
        return other.subtracted && other.overlaps(reading);
    };
    return reading.drowned || reading.noise < (held_.find(above) ? 0.65f : 0.75f);
}

/// Whether more than noise is left once the burst is gone, and more than its own imperfection.
bool BurstFinder::crowded(const Reading& reading) const
{
    return reading.noise * stream_.snr(reading) > 2.5f && reading.noise > 0.004f;
}

void BurstFinder::accept(Held&& burst)
{
    if (held_.is_repeat(burst))
        return;
    search_.drop_suspects_near(burst.first, 2 * nearby);
    held_.take_out(burst, false);
    // A beam may have hidden another burst from the fit, but not from the antennas.
    const float leftover = stream_.excess_snr(burst.first, burst.waveform.size());
    const bool company =
        crowded(burst) || leftover > std::max(fair_snr, 0.01f * stream_.snr(burst));
    const auto failed_under = [&](const Held& other) {
        return !other.decoded() && other.overlaps(burst);
    };
    if (company)
        search_.suspect(burst.first);
    if (company || held_.find(failed_under)) {
        held_.put_back(burst);
        held_.take_out(burst, true);
    }
    // With only noise left, no other burst starts until near the end.
    std::int64_t from = company           ? burst.first - patience
                        : leftover < 0.7f ? burst.end() - in_samples(80)
                                          : burst.first - in_samples(8);
    // Those that failed under it get another try.
    while (Held* other = held_.find(failed_under)) {
        held_.put_back(*other);
        from = std::min(from, other->first - nearby);
        if (stream_.snr(*other) > strong_snr)
            search_.suspect(other->first);
        held_.remove(*other);
    }
    search_.restart_from(from, stream_);
    held_.add(std::move(burst));
    if (held_.all().back().stale)
        held_.refit_around(held_.all().back(), 1);
}

/// What is left to try for a burst that even digging could not decode.
void BurstFinder::persist_with(Held&& burst)
{
    if (!burst.drowned) {
        if (clear_way_for(burst))
            return;
        Held* on_trial = held_.find(
            [&](const Held& other) { return other.on_trial() && other.overlaps(burst); });
        if (on_trial && read_jointly(*on_trial, burst))
            return;
        if (!on_trial && stream_.snr(burst) > strong_snr && crowded(burst)) {
            held_.take_out(burst, true);
            search_.suspect(burst.first);
            search_.restart_from(burst.first - patience, stream_);
        }
    }
    held_.add(std::move(burst));
}

/// The fit of a decoded burst takes some of a weaker one away with it. With the best guess at the
/// weaker out of the way it takes less, which earns the weaker another try.
bool BurstFinder::clear_way_for(Held& burst)
{
    constexpr int refits = 2;
    Held* above = held_.find([&](const Held& other) {
        const bool tail_inside =
            other.end() > burst.first + in_samples(preamble_bits) && other.end() < burst.end();
        return other.decoded() && other.overlaps(burst) &&
               other.clearings < refits + (tail_inside && stream_.antennas() == 1);
    });
    if (!above)
        return false;
    if (above->clearings++ < refits) {
        held_.take_out(burst, false);
        held_.refit_around(burst, 1);
        held_.put_back(burst);
    } else {
        held_.erase_tail(*above);
    }
    search_.suspect(burst.first);
    search_.restart_from(burst.first - nearby, stream_);
    return true;
}

bool BurstFinder::read_jointly(Held& on_trial, const Held& other)
{
    const std::int64_t origin = std::min(on_trial.first, other.first);
    PairReader::Pair pair{on_trial, other};
    for (Reading& reading : pair)
        reading.shift(-origin);
    held_.put_back(on_trial);
    auto reading = reader_.read_pair(stream_.at(origin), stream_.end() - origin, std::move(pair));
    if (reading)
        reading->shift(origin);
    if (!reading || held_.is_repeat(*reading)) {
        held_.take_out(on_trial, false);
        return false;
    }
    search_.suspect(other.first);
    accept({std::move(*reading)});
    return true;
}

void BurstFinder::release(std::vector<Burst>& found)
{
    // A message does not wait long for a search that may find nothing.
    constexpr int longest_wait = 0.035 * burst_rate;
    const auto is_due = [&](const Held& held) {
        return search_.searched_to() >= held.end() ||
               (held.decoded() && stream_.end() > held.end() + longest_wait);
    };
    while (Held* held = held_.find(is_due)) {
        held_.tidy_around(*held);
        if (!mirrored_ || !mirrored_->held_.has_original_of(*held, mirror_sum_)) {
            Burst burst = stream_.cut_out(*held, held->subtracted);
            burst.channel = channel_;
            burst.collided = held->collided || crowded(*held);
            found.push_back(std::move(burst));
        }
        held_.remove(*held);
    }
}

} // namespace gr::sparseais::ais
