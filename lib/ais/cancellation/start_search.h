// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/acquisition/blind_synchroniser.h"
#include "ais/cancellation/channel_stream.h"
#include "ais/protocol/frame.h"
#include "ais/acquisition/preamble_scan.h"

namespace gr::sparseais::ais {

/// Moves along a stream and lists where bursts may start: triggers, which the preamble scan found,
/// and suspects, where only other signs point.
class StartSearch {
public:
    /// A preamble's own partial matches reach this far ahead of it.
    static constexpr int patience = in_samples(preamble_bits + ramp_bits + 6);
    /// Starts this close are the same start.
    static constexpr int nearby = in_samples(BlindSynchroniser::reach_bits);

    /// False if the stream has too few new samples.
    bool scan(ChannelStream& stream);
    /// Forgets the triggers, since the samples have changed.
    void restart_from(std::int64_t position, const ChannelStream& stream);

    /// The strongest of the first few triggers, once no stronger one can follow.
    std::optional<Trigger> next_trigger() const;
    void drop_triggers_to(std::int64_t position);

    void suspect(std::int64_t position);
    /// The first suspect, once the triggers around it have been tried: they are far cheaper, and
    /// most often leave nothing to suspect.
    std::optional<std::int64_t> next_suspect() const;
    void drop_suspects_near(std::int64_t position, int distance);

    /// No burst that is yet to be tried starts before this.
    std::int64_t searched_to() const;
    /// The furthest that the scan has ever been.
    std::int64_t reached() const { return reached_; }

private:
    std::int64_t triggered_to() const
    {
        return triggers_.empty() ? scanned_to_ : triggers_.front().at;
    }
    void watch_for_onsets(const float* powers, int groups);

    // The rise from the silence before the stream is no onset.
    std::int64_t scanned_to_ = -nearby, last_onset_ = in_samples(preamble_bits),
                 reached_ = last_onset_;
    float recent_powers_[3] = {};
    /// Both in order.
    std::vector<Trigger> triggers_;
    std::vector<std::int64_t> suspects_;
    PreambleScan scan_;
};

} // namespace gr::sparseais::ais
