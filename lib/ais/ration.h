// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gr::sparseais::ais {

/// A token bucket that the stream's samples fill. It keeps a search's work in proportion to the
/// stream, whatever is in it. Work is counted, not timed, so that a recording gives the same
/// messages on any machine. Positions count samples.
class Ration {
public:
    Ration(double work_per_sample, double most_saved_samples)
        : work_per_sample_(work_per_sample), most_saved_(most_saved_samples)
    {
    }

    bool allows(double position) const { return spent_to_ <= position + most_saved_; }
    void spend(double position, double work = 1)
    {
        spent_to_ = std::max(spent_to_, position) + work / work_per_sample_;
    }
    /// `total` is the search's work so far.
    void charge(double position, std::int64_t total)
    {
        spend(position, total - total_);
        total_ = total;
    }
    void refill() { spent_to_ = -INFINITY; }

private:
    double work_per_sample_, most_saved_, spent_to_ = 0;
    std::int64_t total_ = 0;
};

} // namespace gr::sparseais::ais
