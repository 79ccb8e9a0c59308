// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst_reader.h"
#include "ais/channel_stream.h"

#include <deque>

namespace gr::sparseais::ais {

/// Finds the bursts of one channel. Each that it decodes is subtracted from the stream, which is
/// then searched again for what lay underneath.
class BurstFinder {
public:
    BurstFinder(char channel, int antennas, float noise_share);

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
    /// A burst that is held until all that overlap it have been tried.
    struct Held : Reading {
        /// Always if it was decoded; otherwise on trial, to see what lies under it.
        bool subtracted = false;
        bool collided = false;
        /// Its fit and another's have each taken in some of the other burst.
        bool stale = false;
        int clearings = 0;
    };

    std::int64_t searched_to() const;
    std::int64_t settled() const;
    bool scan();
    void watch_for_onsets(int groups);
    void rescan_from(std::int64_t position);
    void suspect(std::int64_t position);
    std::optional<Trigger> strongest_nearby() const;
    bool stands_out(const Sync& sync, std::int64_t position) const;

    bool ready_for(std::int64_t position);
    bool attempt(const Trigger& trigger);
    bool dig(std::int64_t position);
    bool is_repeat(const Reading& reading) const;
    void accept(Held&& burst);
    bool is_burst(const Reading& reading) const;
    bool overlaps_decoded(const Reading& reading) const;
    bool clears_way_for(Held& burst);
    void erase_tail(Held& burst);
    bool try_jointly(Held& on_trial, const Held& other);
    void hold(Held&& burst);
    void take_out(Held& burst, bool with_edges);
    void put_back(Held& burst);

    void refit_around(const Held& burst, int rounds);
    bool holds_original_of(const Reading& image);
    void release(std::vector<Burst>& found);

    char channel_;
    ChannelStream stream_;
    BurstFinder* mirrored_ = nullptr;
    double mirror_sum_ = 0;

    std::int64_t scanned_to_, watched_to_, wait_for_ = 0, dig_debt_to_ = INT64_MIN;
    float recent_powers_[3] = {};
    std::vector<Trigger> triggers_;
    /// Where a burst may start that the preamble scan cannot see; in order.
    std::vector<std::int64_t> suspects_;
    std::vector<Held> held_;
    struct Heard {
        double at, carrier;
        float power;
        Payload payload;
    };
    std::deque<Heard> heard_;

    PreambleScan scan_;
    BurstReader reader_;
};

} // namespace gr::sparseais::ais
