// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/slot_map.h"

namespace gr::sparseais::ais {

template <class Test>
bool SlotMap::any_user(const Claim& claim, std::int64_t first, Test test) const
{
    for (int frame = 0; frame < claim.frames; ++frame, first += frame_slots)
        for (auto user = users_.lower_bound(first);
             user != users_.end() && user->first < first + claim.slots; ++user)
            if (test(user->second))
                return true;
    return false;
}

bool SlotMap::is_shared(const Claim& claim, std::int64_t first) const
{
    return any_user(claim, first, [&](const Claim& other) {
        return other.channel == claim.channel && other.ship != claim.ship;
    });
}

std::int64_t SlotMap::take(const Claim& claim, std::int64_t earliest, std::int64_t latest,
                           bool deaf, Random& random)
{
    constexpr int tries = 64;
    std::int64_t first = earliest;
    for (int k = 0; k < tries; ++k) {
        const std::int64_t slot = earliest + random.integer(0, latest - earliest);
        // One transmitter cannot send on two channels at once.
        if (any_user(claim, slot, [&](const Claim& other) { return other.ship == claim.ship; }))
            continue;
        first = slot;
        if (is_shared(claim, slot) == deaf)
            break;
    }
    for (int frame = 0; frame < claim.frames; ++frame)
        for (int k = 0; k < claim.slots; ++k)
            users_.emplace(first + frame * frame_slots + k, claim);
    return first;
}

} // namespace gr::sparseais::ais
