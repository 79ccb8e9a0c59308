// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <vector>

namespace gr::sparseais::doa {

/// What stands in for a response where there is no known waveform to fit.
struct PrincipalResponse {
    /// The strongest waveform's amplitude at each antenna, real at the loudest. All zero if the
    /// samples are empty or not finite.
    std::vector<std::complex<float>> response;
    /// Of each entry. It grows as that waveform sinks into the rest, to at most its whole power.
    float variance = 0;
};

/// From the principal eigenvector of the antennas' covariance. `samples` holds one whole antenna
/// after another. The noise is taken as at least `noise_power` per sample.
PrincipalResponse principal_response(const std::vector<std::complex<float>>& samples, int antennas,
                                     float noise_power);

} // namespace gr::sparseais::doa
