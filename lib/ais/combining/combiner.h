// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/combining/alignment.h"
#include "ais/memory/ship_memory.h"

namespace gr::sparseais::ais::combining {

/// Decodes what no station could, from their waveforms together and with a ship memory of its own.
/// All times are on the network's one clock, and all carriers on its one scale. The bursts come
/// from other machines, so their measurements may be anything.
class Combiner {
public:
    /// A burst that a station decoded. They come nearly in order of time.
    void learn(Burst burst);
    /// `copies` are bursts that failed at one moment on one channel, each at another station. They
    /// need not all be of one transmission. Gives a decoded sum, if there is one, and learns it.
    std::optional<Sum> combine(const std::vector<Burst>& copies);

private:
    std::optional<Burst> decode(const Sum& sum);
    std::optional<Burst> decode_aided(const Burst& unread);

    memory::ShipMemory ships_;
    double latest_s_ = -INFINITY;
    /// Bursts in a row that were from long before that.
    int stale_ = 0;
};

} // namespace gr::sparseais::ais::combining
