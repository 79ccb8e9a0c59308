// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simulation/traffic.h"

#include <map>

namespace gr::sparseais::ais {

/// Which slots the simulated ships have taken.
class SlotMap {
public:
    struct Claim {
        int ship;
        char channel;
        /// So many slots on end, in each of so many frames.
        int slots = 1, frames = 1;
    };

    /// Takes slots that start from `earliest` to `latest`: free ones if it finds any, or, for a
    /// ship that is `deaf` to the others, taken ones. Returns the first.
    std::int64_t take(const Claim& claim, std::int64_t earliest, std::int64_t latest, bool deaf,
                      Random& random);

    /// Whether another ship has any of these slots.
    bool is_shared(const Claim& claim, std::int64_t first) const;

    void forget_before(std::int64_t slot)
    {
        users_.erase(users_.begin(), users_.lower_bound(slot));
    }

private:
    template <class Test>
    bool any_user(const Claim& claim, std::int64_t first, Test test) const;

    std::multimap<std::int64_t, Claim> users_;
};

} // namespace gr::sparseais::ais
