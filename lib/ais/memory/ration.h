// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

#include <algorithm>

namespace gr::sparseais::ais::memory {

/// Keeps a search's work in proportion to the stream, whatever is in it. Work is counted in paths
/// extended, not in time, so that a recording gives the same messages on any machine. Positions
/// count samples at `burst_rate`.
class Ration {
public:
    explicit Ration(double paths_per_sample) : paths_per_sample_(paths_per_sample) {}

    /// The share of the most that can be saved up. It is negative while in debt.
    double left(double position) const
    {
        return std::min(1.0, 1 + (position - spent_to_) / most_saved);
    }
    /// `work` is the search's total so far.
    void charge(double position, std::int64_t work)
    {
        spent_to_ = std::max(spent_to_, position) + (work - work_) / paths_per_sample_;
        work_ = work;
    }

private:
    static constexpr double most_saved = 6 * burst_rate;

    double paths_per_sample_, spent_to_ = 0;
    std::int64_t work_ = 0;
};

} // namespace gr::sparseais::ais::memory
