// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparseais/api.h>

#include <cstdint>
#include <optional>
#include <string>

namespace gr::sparseais {

/// What a receiver has seen so far.
struct receiver_status {
    /// Per antenna.
    std::uint64_t samples = 0;
    /// NaN, infinite or absurdly large; they count as zero.
    std::uint64_t invalid_samples = 0;
    /// Share of the input that sits at its largest value, as it does when a converter clips.
    double clipped_share = 0;
    /// False while the input is constant.
    bool alive = false;
    std::uint64_t messages = 0;
    std::uint64_t failed_bursts = 0;
    /// How far the ships' carriers lie above nominal. A tuner whose crystal runs fast reads low.
    std::optional<double> ppm;
};

/// Finds and decodes AIS bursts on both channels.
///
/// Takes one complex stream per antenna, and publishes each burst as a PDU on "bursts", also those
/// that fail the CRC. An "rx_time" tag on the first input sets the clock; one that jumps marks
/// lost samples, and later times allow for them. An "rx_freq" tag gives a new centre.
class SPARSEAIS_API receiver : virtual public gr::block {
public:
    using sptr = std::shared_ptr<receiver>;

    /// Throws std::invalid_argument if a limit is passed or no AIS channel lies inside the band.
    /// With a `format` such as "cu8", each item is one sample as a recording stores it.
    static sptr make(double sample_rate, double center_freq = 162e6, int antennas = 1,
                     const std::string& format = "cf32");

    /// The channels inside the band: "A", "B" or "AB".
    virtual std::string channels() const = 0;

    /// Safe to call while the flowgraph runs.
    virtual receiver_status status() const = 0;
};

} // namespace gr::sparseais
