// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/fitted_burst.h"

#include <algorithm>

namespace gr::sparseais::ais {

/// Merges the channels' bursts in order of arrival, except that a long burst on one channel does
/// not hold up another's.
class ArrivalOrder {
public:
    /// Append bursts here.
    std::vector<Burst>& waiting() { return waiting_; }

    /// All bursts that start before `settled_s` have been appended.
    std::vector<Burst> take(double settled_s, double now_s)
    {
        std::sort(waiting_.begin(), waiting_.end(),
                  [](const Burst& a, const Burst& b) { return a.toa_s < b.toa_s; });
        const auto waits = [&](const Burst& burst) {
            const double end_s = burst.toa_s + burst.length() / burst_rate;
            return burst.toa_s > settled_s && end_s + longest_hold_s > now_s;
        };
        const auto due = std::stable_partition(waiting_.begin(), waiting_.end(), waits);
        std::vector<Burst> taken(std::make_move_iterator(due),
                                 std::make_move_iterator(waiting_.end()));
        waiting_.erase(due, waiting_.end());
        return taken;
    }

private:
    std::vector<Burst> waiting_;
};

} // namespace gr::sparseais::ais
