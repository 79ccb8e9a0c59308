// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparseais/api.h>
#include <gnuradio/sparseais/scene.h>
#include <gnuradio/sync_block.h>

namespace gr::sparseais {

/// Simulates AIS bursts as a receiver's antennas would hear them: one complex stream per antenna.
///
/// Publishes each burst on "sent", no later than its first sample, as a burst PDU without samples.
/// Its dictionary also has "bearing_deg", "claimed_bearing_deg", "range_m" and "liar".
class SPARSEAIS_API gmsk_source : virtual public gr::sync_block {
public:
    using sptr = std::shared_ptr<gmsk_source>;

    /// Throws std::invalid_argument, naming the setting, if the scene cannot be simulated.
    static sptr make(const Scene& scene = {});

    /// Raises or lowers every burst that has yet to start. The noise stays as it is.
    virtual void set_ebn0_db(double ebn0_db) = 0;
};

} // namespace gr::sparseais
