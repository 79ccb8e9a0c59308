// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparseais/receiver.h>

namespace gr::sparseais {

/// Decodes AIS from an FM discriminator's audio, of any level, offset and polarity.
///
/// Takes one float stream per channel, and publishes each burst that decodes as a PDU on "bursts".
/// Audio holds no waveform, Eb/N0 or carrier offset: the samples are empty and the others NaN.
class SPARSEAIS_API audio_receiver : virtual public gr::block {
public:
    using sptr = std::shared_ptr<audio_receiver>;

    /// `channels` names the inputs: "A", "B", "AB" or "BA". Throws std::invalid_argument for
    /// others, or for a rate outside 11025 S/s to 1 MS/s. `memory` is as the receiver's.
    static sptr make(double sample_rate, const std::string& channels = "A", bool memory = true);

    virtual std::string channels() const = 0;

    /// Names the station in each burst from now on.
    virtual void set_station(const std::string& name) = 0;

    /// As the receiver's.
    virtual void keep_memory_in(const std::string& path) = 0;

    /// Safe to call while the flowgraph runs. It has no ppm, clipping or failed bursts.
    virtual receiver_status status() const = 0;
};

} // namespace gr::sparseais
