// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparseais/api.h>

#include <array>
#include <complex>
#include <string>
#include <vector>

namespace gr::sparseais {

/// Finds the directions of the sources in each block of `snapshots` samples.
///
/// Takes one complex stream per antenna. Each block gives a dictionary on "estimates", with
/// angles_deg, powers, sigmas_deg, noise_power, dead_antennas and offset (of the block's first
/// sample), or with `error` if the block could not be used. It also gives one vector on each
/// connected output: the spectrum in dB over the sector, then the angles, powers and standard
/// errors of the strongest `max_sources` sources, padded with NaN.
class SPARSEAIS_API grdoa_estimator : virtual public gr::block {
public:
    using sptr = std::shared_ptr<grdoa_estimator>;

    /// With `sources` 0 they are counted. `positions`, east and north in wavelengths, replaces the
    /// line that `spacing` describes. `sector` is empty or (low, high) in degrees, and
    /// `calibration` empty or each antenna's complex gain. Throws std::invalid_argument.
    static sptr make(int antennas, int snapshots = 4096, int sources = 0, double spacing = 0.5,
                     const std::vector<std::array<double, 2>>& positions = {},
                     const std::vector<double>& sector = {},
                     const std::vector<std::complex<double>>& calibration = {},
                     const std::string& method = "fast", int max_sources = 2,
                     int spectrum_points = 512);

    /// These are safe to call while the flowgraph runs.
    virtual void set_calibration(const std::vector<std::complex<double>>& calibration) = 0;
    virtual void set_sources(int sources) = 0;
    virtual void set_method(const std::string& method) = 0;
};

} // namespace gr::sparseais
