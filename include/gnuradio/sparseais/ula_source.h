// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparseais/api.h>
#include <gnuradio/sync_block.h>

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

namespace gr::sparseais {

/// Simulates snapshots of a uniform linear array: one complex stream out per element.
///
/// Element m hears a source at an angle from broadside through exp(-2πj spacing m sin(angle)). The
/// first `inputs` sources send what arrives on the inputs, and the others Gaussian noise of
/// power 1. The setters are safe to call while the flowgraph runs. Any fault in a setting throws
/// std::invalid_argument.
class SPARSEAIS_API ula_source : virtual public gr::sync_block {
public:
    using sptr = std::shared_ptr<ula_source>;

    /// `snr_db` is that of a source of power 1 at each element, and `levels_db` raises each source
    /// from there. Gains and phases are off by up to the given errors. `positions`, east and north
    /// in wavelengths, replaces the line by another shape, with angles clockwise from north.
    static sptr make(int elements = 10, double spacing = 0.5,
                     const std::vector<double>& angles_deg = {-25, 5}, double snr_db = 10,
                     double correlation = 0, std::uint64_t seed = 1, double gain_error_db = 0,
                     double phase_error_deg = 0, int inputs = 0,
                     const std::vector<double>& levels_db = {},
                     const std::vector<std::array<double, 2>>& positions = {});

    virtual void set_angles(const std::vector<double>& angles_deg) = 0;
    virtual void set_levels(const std::vector<double>& levels_db) = 0;
    /// Has no effect where `positions` replaced the line.
    virtual void set_spacing(double spacing) = 0;
    virtual void set_snr(double snr_db) = 0;
    virtual void set_correlation(double correlation) = 0;

    /// Each element's complex gain: the calibration that undoes the errors.
    virtual std::vector<std::complex<double>> gains() const = 0;
};

} // namespace gr::sparseais
