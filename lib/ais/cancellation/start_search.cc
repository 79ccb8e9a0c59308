// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/cancellation/start_search.h"

#include <boost/range/algorithm_ext/erase.hpp>

namespace gr::sparseais::ais {

namespace {

constexpr int group = PreambleScan::group;
// One scan's length: worth its set-up, and still in the cache.
constexpr int least_groups = 4, most_groups = 12;
// An onset is a rise in power by 7.8 dB, which noise never makes, that lasts for the preamble.
constexpr float onset_rise = 6;
constexpr int groups_ahead = 3;
// The group before those may hold the tail of the last slot's burst, and counts for no more.
constexpr float tail_room = 1.5f;
// Of the power ahead. Two bursts that beat against each other dip, but seldom lower.
constexpr float risen_share = 1.0f / 3;

} // namespace

bool StartSearch::scan(ChannelStream& stream)
{
    const std::int64_t room = stream.end() - scanned_to_ - PreambleScan::window;
    // Past a trigger, more is wasted: the scan starts over once its burst is subtracted.
    const int groups =
        std::min<std::int64_t>(room / group, triggers_.empty() ? most_groups : least_groups + 1);
    if (groups < least_groups)
        return false;
    scan_.set_noise(stream.noise_powers(), stream.antennas(), stream.noise_share());
    const auto& antennas = stream.at(scanned_to_);
    scan_.scan(antennas, scanned_to_, groups * group, triggers_);
    // Under an interferer a burst may add little power, but it ripples the envelope.
    const float interferer = stream.noise_levels().interferer;
    float powers[most_groups + groups_ahead];
    for (int k = 0; k < groups + groups_ahead; ++k)
        powers[k] = interferer > 0
                        ? distance_from_circle(antennas[0] + k * group, group, interferer)
                        : scan_.power(k);
    watch_for_onsets(powers, groups);
    scanned_to_ += groups * group;
    reached_ = std::max(reached_, scanned_to_);
    return true;
}

/// Two preambles can hide each other from the scan, but not the rise in power.
void StartSearch::watch_for_onsets(const float* powers, int groups)
{
    auto& [oldest, older, last] = recent_powers_;
    for (int k = 0; k < groups; ++k) {
        const float now = powers[k], next = powers[k + 1];
        const float ahead = (next + powers[k + 2] + powers[k + 3]) / groups_ahead;
        const float before = std::max(older, std::min(oldest / 2, tail_room * older));
        const float lasting = std::min({now, next, std::max(powers[k + 2], powers[k + 3])});
        const std::int64_t position = scanned_to_ + k * group;
        if (position > last_onset_ && ahead > onset_rise * before &&
            lasting > std::max(risen_share * ahead, onset_rise / 2 * before)) {
            // The training starts about half a ramp after the power is half up.
            const float risen = std::min(2.0f, (last + now) / ahead);
            last_onset_ = position + nearby;
            suspect(position + static_cast<int>(group * (2 - risen)) - group +
                    in_samples(ramp_bits / 2));
        }
        oldest = older, older = last, last = now;
    }
}

void StartSearch::restart_from(std::int64_t position, const ChannelStream& stream)
{
    triggers_.clear();
    scanned_to_ = std::max(position, stream.begin() + in_samples(slot_bits));
    scanned_to_ -= scanned_to_ & (group - 1);
    std::fill_n(recent_powers_, 3, INFINITY);
}

std::optional<Trigger> StartSearch::next_trigger() const
{
    if (triggers_.empty())
        return std::nullopt;
    Trigger best = triggers_.front();
    for (const Trigger& trigger : triggers_)
        if (trigger.at <= best.at + patience && trigger.strength > best.strength)
            best = trigger;
    return scanned_to_ > best.at + patience ? std::optional(best) : std::nullopt;
}

void StartSearch::drop_triggers_to(std::int64_t position)
{
    boost::remove_erase_if(triggers_,
                           [&](const Trigger& trigger) { return trigger.at <= position; });
}

void StartSearch::suspect(std::int64_t position)
{
    drop_suspects_near(position, nearby);
    suspects_.insert(std::upper_bound(suspects_.begin(), suspects_.end(), position), position);
}

std::optional<std::int64_t> StartSearch::next_suspect() const
{
    if (suspects_.empty() || triggered_to() <= suspects_.front() + patience)
        return std::nullopt;
    return suspects_.front();
}

void StartSearch::drop_suspects_near(std::int64_t position, int distance)
{
    boost::remove_erase_if(
        suspects_, [&](std::int64_t other) { return std::abs(other - position) < distance; });
}

std::int64_t StartSearch::searched_to() const
{
    return std::min(triggered_to(), suspects_.empty() ? INT64_MAX : suspects_.front()) - nearby;
}

} // namespace gr::sparseais::ais
