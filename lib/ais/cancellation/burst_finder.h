// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/cancellation/held_bursts.h"
#include "ais/acquisition/start_search.h"

namespace gr::sparseais::ais {

/// Finds the bursts of one channel. Each that it decodes is subtracted from the stream, which is
/// then searched again for what lay underneath.
class BurstFinder {
public:
    BurstFinder(char channel, int antennas, float noise_share);
    BurstFinder(const BurstFinder&) = delete;

    /// Append samples at `burst_rate` here.
    ChannelStream& stream() { return stream_; }
    /// For a stream too short to show its own noise. As Burst::noise_power.
    void assume_noise(float density);
    /// Names the other channel, whose strong bursts an imperfect tuner mirrors into this one well
    /// enough to decode. The image of a carrier f there lies at `sum_hz` - f here.
    void beware_of(BurstFinder& other, double sum_hz);

    /// Works through what has been appended. Times count from the first sample.
    void work(std::vector<Burst>& found);
    /// Ends the stream.
    void finish(std::vector<Burst>& found);

    /// Every burst that starts before this has been given out.
    double settled_s() const { return settled() / burst_rate; }

private:
    std::int64_t settled() const;
    bool ready_for(std::int64_t position);
    bool step();

    bool attempt(const Trigger& trigger);
    bool stands_out(const Sync& sync, std::int64_t position);
    bool dig(std::int64_t position);
    bool is_burst(const Reading& reading);
    bool crowded(const Reading& reading) const;

    void accept(Held&& burst);
    void persist_with(Held&& burst);
    bool clear_way_for(Held& burst);
    bool read_jointly(Held& on_trial, const Held& other);
    void release(std::vector<Burst>& found);

    char channel_;
    ChannelStream stream_;
    StartSearch search_;
    BurstReader reader_;
    HeldBursts held_{stream_, reader_};
    BurstFinder* mirrored_ = nullptr;
    double mirror_sum_ = 0;
    std::int64_t wait_for_ = 0, dig_debt_to_ = INT64_MIN;
};

} // namespace gr::sparseais::ais
