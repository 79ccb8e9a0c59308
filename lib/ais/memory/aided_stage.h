// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/arrival_order.h"
#include "ais/memory/aided_search.h"
#include "ais/memory/faint_search.h"

namespace gr::sparseais::ais::memory {

/// The receiver's last stage, for one band. It shows the blind search's bursts to the ship memory,
/// searches what they have left, and gives out both kinds in order, with their slots.
class AidedStage {
public:
    /// It starts at position `first` of the blind search's streams, which lies at `start_s`. The
    /// channels lie `error_hz` above where they should.
    AidedStage(ShipMemory& memory, const std::string& channels, int antennas, std::int64_t first,
               double start_s, double error_hz);

    /// `streams` is by channel, and settled up to `settled`. `bursts` come from the blind search,
    /// and are replaced by those whose turn has come.
    void work(const std::vector<ChannelStream*>& streams, std::int64_t settled, double now_s,
              std::vector<Burst>& bursts);
    /// The same, at the streams' end.
    void finish(const std::vector<ChannelStream*>& streams, std::vector<Burst>& bursts);

private:
    void admit(std::vector<Burst>& blind);
    void merge_aided();
    /// Returns the time up to which it has looked.
    double keep_faint(const std::vector<ChannelStream*>& streams, double settled_s);
    void give_out(double settled_s, double now_s, std::vector<Burst>& bursts);

    ShipMemory& memory_;
    std::deque<AidedSearch> searches_;
    std::deque<FaintSearch> faint_;
    std::vector<Burst> aided_;
    /// Bursts that the blind search could not read, until the aided search has had its try.
    std::vector<Burst> unread_;
    /// When each recent aided burst came, and whose it was.
    std::deque<std::pair<double, Sender>> given_;
    ArrivalOrder order_;
};

} // namespace gr::sparseais::ais::memory
