// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

#include <deque>

namespace gr::sparseais::ais {

/// Puts both channels' bursts in order of arrival, and drops a strong burst's ghost on the other
/// channel: an imperfect tuner mirrors it about the centre, and the mirror image decodes as well.
class BurstMerger {
public:
    explicit BurstMerger(double centre_hz) : centre_hz_(centre_hz) {}

    void add(Burst&& burst);
    /// Gives out those that start before `settled_s`, and those that have waited long by `now_s`.
    void release(double settled_s, double now_s, std::vector<Burst>& found);

private:
    struct Mark {
        char channel;
        double toa_s, carrier_hz;
        float snr_db;
        Payload payload;
    };
    bool is_ghost(const Burst& burst) const;

    double centre_hz_;
    std::vector<Burst> waiting_;
    std::deque<Mark> recent_;
};

} // namespace gr::sparseais::ais
