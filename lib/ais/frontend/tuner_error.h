// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace gr::sparseais::ais {

/// The carrier offset that all ships share: the median over those heard last, one vote each.
class TunerError {
public:
    void add(std::uint32_t ship, double ppm)
    {
        const auto same = [&](const Vote& vote) { return vote.ship == ship; };
        votes_.erase(std::remove_if(votes_.begin(), votes_.end(), same), votes_.end());
        votes_.push_back({ship, ppm});
        if (votes_.size() > most_votes)
            votes_.pop_front();
    }

    /// Once a ship has been heard.
    std::optional<double> ppm() const
    {
        if (votes_.empty())
            return std::nullopt;
        std::vector<double> offsets;
        for (const Vote& vote : votes_)
            offsets.push_back(vote.ppm);
        const auto middle = offsets.begin() + offsets.size() / 2;
        std::nth_element(offsets.begin(), middle, offsets.end());
        return *middle;
    }

    /// Whether several ships have been heard, and all of the last few lie close to `ppm()`.
    bool agreed() const
    {
        if (votes_.size() < quorum)
            return false;
        const double middle = *ppm();
        return std::all_of(
            votes_.end() - std::min(votes_.size(), recent_votes), votes_.end(),
            [&](const Vote& vote) { return std::abs(vote.ppm - middle) < agreement_ppm; });
    }

private:
    /// Three is the fewest with a median that outvotes one odd ship.
    static constexpr std::size_t quorum = 3, recent_votes = 8, most_votes = 63;
    /// 2.5 kHz, which the narrow filter still passes.
    static constexpr double agreement_ppm = 15.4;

    struct Vote {
        std::uint32_t ship;
        double ppm;
    };
    std::deque<Vote> votes_;
};

} // namespace gr::sparseais::ais
