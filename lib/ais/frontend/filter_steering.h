// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <optional>

namespace gr::sparseais::ais {

/// Once the ships have shown where they are, the channel filters close in on them. After a silence
/// they open again, in case the tuner has moved, unless a neighbour then leaks in.
class FilterSteering {
public:
    /// A moving class A ship reports at least this often.
    static constexpr double silence_s = 10;

    struct Evidence {
        /// When the last message came.
        double heard_s;
        /// The carrier offset that the ships share, and whether enough of them agree on it.
        std::optional<double> ships_hz;
        bool agreed;
        bool edges_crowded;
    };

    void update(double now_s, const Evidence& evidence)
    {
        if (evidence.edges_crowded && !narrow_)
            crowded_s_ = now_s;
        narrow_ = (evidence.agreed && now_s < evidence.heard_s + silence_s) ||
                  now_s < crowded_s_ + silence_s;
        const double wanted_hz = narrow_ ? evidence.ships_hz.value_or(0) : 0;
        if (!narrow_ || std::abs(wanted_hz - shift_hz_) > slack_hz)
            shift_hz_ = wanted_hz;
    }

    bool narrow() const { return narrow_; }
    double shift_hz() const { return shift_hz_; }

private:
    /// The narrow filter has this much to spare beside a burst.
    static constexpr double slack_hz = 1e3;

    bool narrow_ = false;
    double shift_hz_ = 0, crowded_s_ = -INFINITY;
};

} // namespace gr::sparseais::ais
