// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/burst_finder.h"

#include "ais/frame.h"
#include "ais/vector_ops.h"

namespace gr::sparseais::ais {
namespace {

constexpr int bits(int count) { return count * samples_per_bit; }
// A preamble's own partial matches reach this far ahead of it.
constexpr int patience = bits(preamble_bits + ramp_bits + 6);
constexpr int nearby = bits(BlindLock::reach_bits);
// A burst with this Eb/N0 fails for some other reason than noise.
constexpr float strong_snr = 11;

/// Whether more than noise is left once the burst is gone, and more than its own imperfection.
bool crowded(const Reading& reading, float snr)
{
    return reading.noise * snr > 2.5f && reading.noise > 0.004f;
}

template <class Vector, class Predicate>
void erase_if(Vector& items, Predicate unwanted)
{
    items.erase(std::remove_if(items.begin(), items.end(), unwanted), items.end());
}

} // namespace

BurstFinder::BurstFinder(char channel, int antennas, float noise_share)
    : channel_(channel), stream_(antennas, noise_share), scanned_to_(-nearby),
      watched_to_(bits(preamble_bits))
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

std::int64_t BurstFinder::searched_to() const
{
    std::int64_t position = triggers_.empty() ? scanned_to_ : triggers_.front().at;
    if (!suspects_.empty())
        position = std::min(position, suspects_.front());
    return position - nearby;
}

std::int64_t BurstFinder::settled() const
{
    std::int64_t position = searched_to();
    for (const Held& burst : held_)
        position = std::min(position, burst.first);
    return position;
}

void BurstFinder::work(std::vector<Burst>& found)
{
    while (stream_.end() >= wait_for_) {
        const auto trigger = strongest_nearby();
        // The quick way goes first, and most often leaves nothing to suspect.
        const std::int64_t quick_to = triggers_.empty() ? scanned_to_ : triggers_.front().at;
        const bool go_on = !suspects_.empty() && quick_to > suspects_.front() + patience
                               ? dig(suspects_.front())
                           : trigger ? attempt(*trigger)
                                     : scan();
        if (!go_on)
            break;
        release(found);
    }
    release(found);
    stream_.settle(settled());
    reader_.set_noise_floor(stream_.noise_density());
    while (!heard_.empty() && heard_.front().at < stream_.begin())
        heard_.pop_front();
}

void BurstFinder::finish(std::vector<Burst>& found)
{
    for (const std::int64_t last = stream_.end(); settled() < last; work(found))
        for (int antenna = 0; antenna < stream_.antennas(); ++antenna)
            stream_.samples(antenna).append_zeros(bits(slot_bits));
}

bool BurstFinder::scan()
{
    constexpr int group = PreambleScan::group;
    const std::int64_t room = stream_.end() - scanned_to_ - PreambleScan::window;
    // Past a trigger, more is wasted: the scan starts over once its burst is subtracted.
    const int groups = std::min<std::int64_t>(room / group, triggers_.empty() ? 12 : 5);
    if (groups < 4)
        return false;
    scan_.set_noise(stream_.noise_powers(), stream_.antennas(), stream_.noise_share());
    scan_.scan(stream_.at(scanned_to_), scanned_to_, groups * group, triggers_);
    watch_for_onsets(groups);
    scanned_to_ += groups * group;
    return true;
}

/// Two preambles can hide each other from the scan, but not the rise in power.
void BurstFinder::watch_for_onsets(int groups)
{
    constexpr int group = PreambleScan::group;
    auto& [oldest, older, last] = recent_powers_;
    for (int k = 0; k < groups; ++k) {
        const float now = scan_.power(k);
        const float ahead = (scan_.power(k + 1) + scan_.power(k + 2) + scan_.power(k + 3)) / 3;
        const std::int64_t position = scanned_to_ + k * group;
        const float before = std::max(older, oldest / 2);
        if (position >= watched_to_ && ahead > 6 * before && last < ahead / 3 &&
            std::min({now, scan_.power(k + 1), std::max(scan_.power(k + 2), scan_.power(k + 3))}) >
                std::max(ahead / 3, 3 * before)) {
            // The training starts about half a ramp after the power is half up.
            const float risen = std::min(2.0f, (last + now) / ahead);
            suspect(position + group * (1 - risen) + bits(ramp_bits / 2));
        }
        oldest = older, older = last, last = now;
    }
    watched_to_ = std::max(watched_to_, scanned_to_ + groups * group);
}

void BurstFinder::rescan_from(std::int64_t position)
{
    triggers_.clear();
    scanned_to_ = std::max(position, stream_.begin() + bits(slot_bits));
    scanned_to_ -= scanned_to_ & (PreambleScan::group - 1);
    std::fill_n(recent_powers_, 3, INFINITY);
}

void BurstFinder::suspect(std::int64_t position)
{
    erase_if(suspects_, [&](std::int64_t other) { return std::abs(other - position) < nearby; });
    suspects_.insert(std::upper_bound(suspects_.begin(), suspects_.end(), position), position);
}

std::optional<Trigger> BurstFinder::strongest_nearby() const
{
    if (triggers_.empty())
        return std::nullopt;
    Trigger best = triggers_.front();
    for (const Trigger& trigger : triggers_)
        if (trigger.at <= best.at + patience && trigger.strength > best.strength)
            best = trigger;
    return scanned_to_ > best.at + patience ? std::optional(best) : std::nullopt;
}

/// Inside a burst that could not be read, data now and then look like a preamble.
bool BurstFinder::stands_out(const Sync& sync, std::int64_t position) const
{
    for (const Held& other : held_)
        if (!other.subtracted && !other.drowned && position > other.first - nearby &&
            position < other.end() - nearby)
            return sync.quality > (sync.amplitude > 1.1f * other.amplitude ? 0.5f : 0.8f);
    return sync.quality > 0.35f;
}

bool BurstFinder::ready_for(std::int64_t position)
{
    wait_for_ = position;
    return stream_.end() >= wait_for_;
}

/// False if it must wait for more samples, like `dig`.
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
    erase_if(triggers_, [&](const Trigger& other) { return other.at <= trigger.at + bits(12); });
    if (result == BurstReader::Result::no_burst)
        return true;
    burst.shift(trigger.at);
    if (burst.decoded()) {
        accept(std::move(burst));
        return true;
    }
    if (!is_burst(burst))
        return true;
    if (!burst.drowned && stream_.snr(burst) > 8 &&
        (crowded(burst, stream_.snr(burst)) || overlaps_decoded(burst)))
        suspect(burst.first);
    hold(std::move(burst));
    return true;
}

bool BurstFinder::dig(std::int64_t position)
{
    // Whatever comes in, the time spent here stays in proportion to the stream's.
    constexpr int samples_per_dig = bits(slot_bits) / 6, most_saved = 16;
    dig_debt_to_ = std::max(dig_debt_to_, watched_to_ - most_saved * samples_per_dig);
    if (!ready_for(position + BurstReader::first_need))
        return false;
    if (dig_debt_to_ > watched_to_ || stream_.excess_snr(position + bits(40), bits(160)) < 2.5f) {
        suspects_.erase(suspects_.begin());
        return true;
    }
    Held burst;
    const auto result =
        reader_.dig(stream_.at(position), stream_.end() - position, stream_.noise_powers(), burst);
    if (result == BurstReader::Result::more_samples)
        return ready_for(position + reader_.need());
    suspects_.erase(suspects_.begin());
    dig_debt_to_ += samples_per_dig;
    burst.shift(position);
    if (burst.decoded()) {
        accept(std::move(burst));
        return true;
    }
    // Of this reading and the quick one, the better stands.
    const auto quick = std::find_if(held_.begin(), held_.end(), [&](const Held& other) {
        return !other.subtracted && std::abs(other.first - position) < nearby;
    });
    const bool read = result == BurstReader::Result::read && is_burst(burst);
    if (quick != held_.end()) {
        if (!read || quick->end() > burst.end() + bits(slot_bits / 2))
            burst = std::move(*quick);
        held_.erase(quick);
    } else if (!read) {
        return true;
    }
    if (burst.drowned) {
        hold(std::move(burst));
        return true;
    }
    if (clears_way_for(burst))
        return true;
    const auto on_trial = std::find_if(held_.begin(), held_.end(), [&](const Held& other) {
        return other.subtracted && !other.decoded() && other.overlaps(burst);
    });
    if (on_trial == held_.end()) {
        if (stream_.snr(burst) > strong_snr && crowded(burst, stream_.snr(burst))) {
            take_out(burst, true);
            suspect(burst.first);
            rescan_from(burst.first - patience);
        }
    } else if (try_jointly(*on_trial, burst)) {
        return true;
    }
    hold(std::move(burst));
    return true;
}

bool BurstFinder::overlaps_decoded(const Reading& reading) const
{
    const auto above = [&](const Held& other) {
        return other.decoded() && other.overlaps(reading);
    };
    return std::any_of(held_.begin(), held_.end(), above);
}

/// Whether a failed reading is more than noise, or what a subtraction left behind.
bool BurstFinder::is_burst(const Reading& reading) const
{
    const auto above = [&](const Held& other) {
        return other.subtracted && other.overlaps(reading);
    };
    return reading.drowned ||
           reading.noise < (std::any_of(held_.begin(), held_.end(), above) ? 0.65f : 0.75f);
}

/// The fit of a decoded burst takes some of a weaker one away with it. With the best guess at the
/// weaker out of the way it takes less, which earns the weaker one more try.
bool BurstFinder::clears_way_for(Held& burst)
{
    constexpr int refits = 2;
    const auto above = std::find_if(held_.begin(), held_.end(), [&](const Held& other) {
        const bool ends_inside =
            other.end() > burst.first + bits(preamble_bits) && other.end() < burst.end();
        return other.decoded() && other.overlaps(burst) &&
               other.clearings < refits + (ends_inside && stream_.antennas() == 1);
    });
    if (above == held_.end())
        return false;
    if (above->clearings++ < refits) {
        take_out(burst, false);
        refit_around(burst, 1);
        put_back(burst);
    } else {
        erase_tail(*above);
    }
    suspect(burst.first);
    rescan_from(burst.first - nearby);
    return true;
}

/// A tail is the hardest part to fit. Where it is simply blanked, the list fills in the few bits.
void BurstFinder::erase_tail(Held& burst)
{
    const int count = bits(4);
    put_back(burst);
    rotate(stream_.at(burst.end())[0], count, 0, 0, burst.tail.resize(count));
    take_out(burst, false);
    burst.stale = true;
}

bool BurstFinder::try_jointly(Held& on_trial, const Held& other)
{
    const std::int64_t origin = std::min(on_trial.first, other.first);
    PairReader::Pair pair{on_trial, other};
    for (Reading& reading : pair)
        reading.shift(-origin);
    put_back(on_trial);
    auto reading = reader_.read_pair(stream_.at(origin), stream_.end() - origin, std::move(pair));
    if (reading)
        reading->shift(origin);
    if (!reading || is_repeat(*reading)) {
        take_out(on_trial, false);
        return false;
    }
    suspect(other.first);
    accept({std::move(*reading)});
    return true;
}

/// What is left of a burst after subtracting it, or its echo, can still be read.
bool BurstFinder::is_repeat(const Reading& reading) const
{
    return std::any_of(heard_.begin(), heard_.end(), [&](const Heard& heard) {
        return std::abs(heard.at - reading.at) < 2 * nearby && heard.payload == reading.payload;
    });
}

void BurstFinder::accept(Held&& burst)
{
    if (is_repeat(burst))
        return;
    heard_.push_back({burst.at, burst.carrier, burst.power(), burst.payload});
    erase_if(suspects_,
             [&](std::int64_t other) { return std::abs(other - burst.first) < 2 * nearby; });

    take_out(burst, false);
    // A beam may have hidden another burst from the fit.
    const float snr = stream_.snr(burst),
                leftover = stream_.excess_snr(burst.first, burst.waveform.size());
    const bool company = crowded(burst, snr) || leftover > std::max(8.0f, 0.01f * snr);
    const auto failed_under = [&](const Held& other) {
        return !other.decoded() && other.overlaps(burst);
    };
    if (company)
        suspect(burst.first);
    if (company || std::any_of(held_.begin(), held_.end(), failed_under)) {
        put_back(burst);
        take_out(burst, true);
    }
    // With only noise left, no other burst starts until near the end.
    const bool alone = leftover < 0.7f;
    std::int64_t from = company ? burst.first - patience
                        : alone ? burst.end() - bits(80)
                                : burst.first - bits(8);
    // Those get another try.
    for (Held& other : held_)
        if (failed_under(other)) {
            put_back(other);
            from = std::min(from, other.first - nearby);
            if (stream_.snr(other) > strong_snr)
                suspect(other.first);
        }
    erase_if(held_, failed_under);
    rescan_from(from);
    hold(std::move(burst));
    if (held_.back().stale)
        refit_around(held_.back(), 1);
}

void BurstFinder::take_out(Held& burst, bool with_edges)
{
    if (with_edges)
        reader_.add_edges(stream_.at(burst.first), burst);
    stream_.add(burst, -1);
    burst.subtracted = true;
}

void BurstFinder::put_back(Held& burst)
{
    if (burst.subtracted)
        stream_.add(burst, 1);
    burst.subtracted = false;
}

void BurstFinder::hold(Held&& burst)
{
    erase_if(held_, [&](const Held& other) {
        return !other.subtracted && std::abs(other.first - burst.first) < nearby;
    });
    for (Held& other : held_)
        if (other.overlaps(burst)) {
            other.collided = burst.collided = true;
            other.stale |= burst.decoded();
            burst.stale |= other.decoded();
        }
    held_.push_back(std::move(burst));
}

/// Each fit has taken in a little of the other bursts; fitting them in turn parts them.
void BurstFinder::refit_around(const Held& burst, int rounds)
{
    for (int round = 0; round < rounds; ++round)
        for (Held& other : held_)
            if (other.decoded() && other.overlaps(burst)) {
                put_back(other);
                reader_.refit(stream_.at(other.first), other);
                take_out(other, true);
            }
}

bool BurstFinder::holds_original_of(const Reading& image)
{
    for (const Heard& heard : heard_) {
        const double bits_apart = std::abs(heard.at - image.at) / samples_per_bit;
        const double off_mirror_hz =
            std::abs(heard.carrier + image.carrier - mirror_sum_) * burst_rate;
        if (image.decoded()
                ? bits_apart < 2 && heard.power > 4 * image.power() &&
                      heard.payload == image.payload
                : bits_apart < 0.5 && heard.power > 30 * image.power() && off_mirror_hz < 50)
            return true;
    }
    const auto add_those_on_trial = [&](float sign) {
        for (const Held& held : held_)
            if (held.subtracted && !held.decoded())
                stream_.add(held, sign);
    };
    add_those_on_trial(1);
    const bool held = stream_.holds_original_of(image, mirror_sum_);
    add_those_on_trial(-1);
    return held;
}

void BurstFinder::release(std::vector<Burst>& found)
{
    for (auto held = held_.begin(); held != held_.end();) {
        // A message does not wait long for a search that may find nothing.
        const bool overdue = held->decoded() && stream_.end() > held->end() + bits(340);
        if (searched_to() < held->end() && !overdue) {
            ++held;
            continue;
        }
        // Only decoded bursts stay out of the samples that are given out.
        for (Held& other : held_)
            if (!other.decoded() && other.overlaps(*held))
                put_back(other);
        if (held->stale) {
            refit_around(*held, stream_.antennas() > 1 ? 2 : 1);
            for (Held& other : held_)
                other.stale &= !other.overlaps(*held);
        }
        if (!mirrored_ || !mirrored_->holds_original_of(*held)) {
            Burst burst = stream_.cut_out(*held, held->subtracted);
            burst.channel = channel_;
            burst.collided = held->collided || crowded(*held, stream_.snr(*held));
            found.push_back(std::move(burst));
        }
        held = held_.erase(held);
    }
}

} // namespace gr::sparseais::ais
