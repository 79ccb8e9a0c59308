// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/demodulator.h"
#include "ais/noise_floor.h"
#include "ais/preamble_scan.h"

#include <deque>

namespace gr::sparseais::ais {

/// Finds the bursts of one channel. Each that it decodes is subtracted from the stream, which is
/// then searched again for what lay underneath.
class BurstFinder {
public:
    /// `noise_share` is the part of `burst_rate` that the input's noise fills.
    BurstFinder(char channel, int antennas, float noise_share);

    /// Append samples at `burst_rate` here, the same number for each antenna.
    Planar& stream(int antenna) { return streams_[antenna]; }
    /// Works through what has been appended. Times count from the first sample.
    void work(std::vector<Burst>& found);
    /// Ends the stream.
    void finish(std::vector<Burst>& found);

    /// Every burst that starts before this has been given out.
    double settled_s() const;

private:
    /// A burst that is held until all that overlap it have been tried.
    struct Held {
        Reading reading;
        /// The reading's waveform times these is what each antenna holds.
        Samples gains;
        bool collided = false;

        std::int64_t start() const { return reading.first; }
        std::int64_t end() const { return reading.first + reading.waveform.size(); }
    };

    std::int64_t end() const { return base_ + streams_[0].size(); }
    Output at(int antenna, std::int64_t position)
    {
        return streams_[antenna].data() + (position - base_);
    }
    std::int64_t searched_to() const;

    bool scan();
    std::optional<Trigger> strongest_nearby() const;
    bool attempt(const Trigger& trigger);
    Sync synchronise(Input guess, const Trigger& trigger);
    bool stands_out(const Sync& sync, std::int64_t position) const;
    bool is_repeat(const Reading& reading) const;
    void hold(Held&& burst);
    void subtract(const Held& burst, float sign);
    void release(std::vector<Burst>& found);
    Burst describe(const Held& held);
    void forget();

    char channel_;
    float noise_share_;
    std::vector<Planar> streams_;
    /// The position of the streams' first sample.
    std::int64_t base_;
    std::int64_t scanned_to_, no_rescan_before_, wait_for_ = 0, floor_to_ = 0;
    std::vector<Trigger> triggers_;
    std::vector<Held> held_;
    struct Heard {
        std::int64_t start;
        Payload payload;
    };
    std::deque<Heard> heard_;
    std::vector<NoiseFloor> floors_;

    PreambleScan scan_;
    Synchroniser synchroniser_;
    Demodulator demodulator_;
    std::vector<std::vector<float>> delay_taps_;
    std::vector<Input> inputs_;
    Planar cut_, aligned_;
};

} // namespace gr::sparseais::ais
