// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/frame.h"

#include <algorithm>
#include <deque>

namespace gr::sparseais::ais {

/// The carrier offset that all ships share: the median over those heard last, one vote each.
class TunerError {
public:
    void add(std::uint32_t ship, double offset_hz)
    {
        const auto same = [&](const Vote& vote) { return vote.ship == ship; };
        votes_.erase(std::remove_if(votes_.begin(), votes_.end(), same), votes_.end());
        votes_.push_back({ship, offset_hz});
        if (votes_.size() > 63)
            votes_.pop_front();
    }

    int ships() const { return votes_.size(); }

    /// Whether all of the last few ships lie close to `hz()`.
    bool agreed() const
    {
        const double middle = hz();
        return std::all_of(
            votes_.end() - std::min(ships(), 8), votes_.end(),
            [&](const Vote& vote) { return std::abs(vote.offset_hz - middle) < 2.5e3; });
    }

    /// Needs at least one ship.
    double hz() const
    {
        std::vector<double> offsets;
        for (const Vote& vote : votes_)
            offsets.push_back(vote.offset_hz);
        const auto middle = offsets.begin() + offsets.size() / 2;
        std::nth_element(offsets.begin(), middle, offsets.end());
        return *middle;
    }

private:
    struct Vote {
        std::uint32_t ship;
        double offset_hz;
    };
    std::deque<Vote> votes_;
};

} // namespace gr::sparseais::ais
