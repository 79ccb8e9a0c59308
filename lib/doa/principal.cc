// SPDX-License-Identifier: GPL-3.0-or-later
#include "doa/principal.h"

#include <Eigen/Eigenvalues>

namespace gr::sparseais::doa {

PrincipalResponse principal_response(const std::vector<std::complex<float>>& samples, int antennas,
                                     float noise_power)
{
    PrincipalResponse result{std::vector<std::complex<float>>(antennas)};
    const Eigen::Index length = samples.size() / antennas;
    const Eigen::MatrixXcd columns =
        Eigen::MatrixXcf::Map(samples.data(), length, antennas).cast<std::complex<double>>();
    Eigen::MatrixXcd covariance = Eigen::MatrixXcd::Zero(antennas, antennas);
    for (int a = 0; a < antennas; ++a)
        for (int b = 0; b <= a; ++b)
            covariance(a, b) = columns.col(b).dot(columns.col(a)) / double(length);
    if (!covariance.allFinite() || covariance.trace().real() == 0)
        return result;

    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> solver(covariance);
    const double strongest = solver.eigenvalues()[antennas - 1];
    const double rest = solver.eigenvalues().head(antennas - 1).sum() / std::max(antennas - 1, 1);
    const auto direction = solver.eigenvectors().col(antennas - 1);
    Eigen::Index loudest;
    direction.cwiseAbs2().maxCoeff(&loudest);
    Eigen::VectorXcf::Map(result.response.data(), antennas) =
        (direction * std::polar(std::sqrt(strongest), -std::arg(direction[loudest])))
            .cast<std::complex<float>>();

    const double noise = std::fmax(noise_power, std::fmax(rest, 0));
    result.variance =
        std::fmin(noise / length * std::pow(strongest / (strongest - rest), 2), strongest);
    return result;
}

} // namespace gr::sparseais::doa
