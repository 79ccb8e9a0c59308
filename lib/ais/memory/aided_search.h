// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/acquisition/synchroniser.h"
#include "ais/cancellation/channel_stream.h"
#include "ais/detection/burst_fitter.h"
#include "ais/memory/aided_decoder.h"
#include "ais/memory/noise_colour.h"
#include "ais/memory/ship_memory.h"
#include "ais/ration.h"

namespace gr::sparseais::ais::memory {

/// Looks for known ships in what the blind search has left of one channel: where a ship is due, by
/// its header, and wherever ships start, by a preamble and then by all ships' headers at once.
/// It works on its own copy of the samples, from which it subtracts what it decodes.
class AidedSearch {
public:
    /// As AidedStage's.
    AidedSearch(char channel, int antennas, std::int64_t first, double start_s, double error_hz);

    /// Takes the blind search's samples up to `end`, which it will not change again.
    void take(ChannelStream& blind, std::int64_t end);
    /// The blind search could not read this burst, which may lie outside every window.
    void suspect(const Burst& unread);
    /// Works through them. The memory learns from each burst that is found.
    void work(ShipMemory& memory, std::vector<Burst>& found);
    /// Ends the stream.
    void finish(ShipMemory& memory, std::vector<Burst>& found);
    char channel() const { return channel_; }
    /// Every burst that starts before this has been given out.
    double settled_s() const { return time_of(settled()); }

private:
    /// A place to look: for one ship, or for any.
    struct Lookout {
        std::optional<Sender> sender;
        Whereabouts where;
        /// Bursts that have been subtracted from it since it was planned.
        int depth = 0;
        /// The ship was there, though its message could not be read.
        bool header_held = false;

        /// Ships that are due go before the search for any.
        double turn() const { return where.at + (sender ? 0 : in_samples(12)); }
    };
    struct Decoded {
        FittedBurst fitted;
        bool crowded;
    };
    /// `failed` is for a burst that is there, and `nothing` for none or another ship's.
    enum class Outcome { nothing, failed, decoded, more_samples };

    double time_of(double position) const { return start_s_ + position / burst_rate; }
    double position_of(double time_s) const { return (time_s - start_s_) * burst_rate; }
    std::int64_t settled() const;
    void plan_slot(const ShipMemory& memory);
    void enqueue(const Lookout& lookout);
    void look_again_around(double position);

    bool is_within_a_burst(double position) const;
    Outcome look_for_any(Lookout& lookout, const ShipMemory& memory);
    Outcome look_behind(const Match& preamble, int first_training_bit, std::int64_t origin,
                        int depth, const ShipMemory& memory);
    Outcome look_for(const Ship& ship, const Lookout& lookout, const ShipMemory& memory);
    void subtract(const AidedDecoder::Result& result, std::int64_t origin, const Ship& ship,
                  const Samples& gains);
    void release(ShipMemory& memory, std::vector<Burst>& found);

    Input strongest_beam(std::int64_t origin);
    /// In turns per sample, for a carrier that is given without the tuner's error.
    double carrier_at(double carrier_hz, const ShipMemory& memory) const;

    char channel_;
    std::int64_t first_;
    double start_s_, error_hz_;
    ChannelStream stream_;
    NoiseLevel noise_{};
    NoiseColour colour_;
    std::vector<float> noise_powers_;
    double planned_to_ = 0;
    /// In order of their turn; and those that failed since the last subtraction near them.
    std::deque<Lookout> queue_, failed_;
    std::vector<Decoded> decoded_;
    /// A path takes some 12 ns, so these are 2.3 ms and 0.4 ms a second, saved up for 6 s.
    Ration ration_{5, 6 * burst_rate}, thorough_ration_{0.9, 6 * burst_rate};

    Synchroniser synchroniser_;
    AidedDecoder decoder_;
    BurstFitter fitter_;
    Beamformer beamformer_;
    std::int64_t surveyed_at_ = INT64_MIN / 2;
    Beam beam_;
};

} // namespace gr::sparseais::ais::memory
