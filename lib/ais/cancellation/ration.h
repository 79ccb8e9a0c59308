// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>

namespace gr::sparseais::ais {

/// A token bucket that the stream's samples fill. It keeps the time spent on a costly step in
/// proportion to the stream's, whatever comes in.
class Ration {
public:
    Ration(int samples_per_try, int most_saved) : price_(samples_per_try), most_saved_(most_saved)
    {
    }

    /// `position` is the furthest that the search has been.
    bool allows(std::int64_t position)
    {
        paid_to_ = std::max(paid_to_, position - most_saved_ * price_);
        return paid_to_ <= position;
    }
    void spend() { paid_to_ += price_; }
    void refill() { paid_to_ = INT64_MIN; }

private:
    std::int64_t price_, most_saved_, paid_to_ = INT64_MIN;
};

} // namespace gr::sparseais::ais
