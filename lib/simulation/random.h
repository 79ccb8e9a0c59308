// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"

#include <cmath>

namespace gr::sparseais::ais {

/// SplitMix64. It depends on no standard library's distributions, so a seed means the same
/// everywhere, and any draw can be had without those before it, so noise can be vectorised.
class Random {
public:
    /// Streams of one seed are independent, so that one setting does not disturb another's draws.
    enum class Stream {
        // clang-format off
        fleet, slots, messages, channel, antennas, noise, habits, fixes, slow_fading, echoes,
        interferers, gain_steps
        // clang-format on
    };

    Random(std::uint64_t seed, Stream stream)
        : key_(mix(mix(seed) + static_cast<std::uint64_t>(stream)))
    {
    }

    /// An independent stream for each `member`, such as a ship.
    Random of(std::uint64_t member) const
    {
        Random own = *this;
        own.key_ = mix(key_ ^ mix(member + 1));
        own.drawn_ = 0;
        return own;
    }

    std::uint64_t at(std::uint64_t index) const { return mix(key_ + index * 0x9E3779B97F4A7C15); }

    /// In [0, 1).
    double uniform() { return (at(drawn_++) >> 11) * 0x1p-53; }
    double uniform(double low, double high) { return low + (high - low) * uniform(); }
    double spread(double most) { return uniform(-most, most); }
    bool chance(double share) { return uniform() < share; }
    /// From `low` to `high`, both included.
    int integer(int low, int high) { return low + static_cast<int>((high - low + 1) * uniform()); }

    /// Of mean 0 and variance 1.
    double normal()
    {
        const double radius = std::sqrt(-2 * std::log1p(-uniform()));
        return radius * std::cos(spread(pi));
    }
    /// The same, as a continuous function of `x` that forgets itself within a step of 1 to 2.
    double wandering(double x) const
    {
        const std::int64_t knot = std::floor(x);
        const double angle = (x - knot) * pi / 2;
        return of(knot).normal() * std::cos(angle) + of(knot + 1).normal() * std::sin(angle);
    }

    template <class Choices>
    const auto& pick(const Choices& choices)
    {
        return choices[integer(0, std::size(choices) - 1)];
    }

private:
    static std::uint64_t mix(std::uint64_t x)
    {
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
        x = (x ^ x >> 27) * 0x94D049BB133111EB;
        return x ^ x >> 31;
    }

    std::uint64_t key_, drawn_ = 0;
};

constexpr double radians(double degrees) { return degrees * pi / 180; }

} // namespace gr::sparseais::ais
