// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/beamformer.h"

#include "dsp/vector_ops.h"

#include <Eigen/Eigenvalues>

namespace gr::sparseais::ais {

namespace {

// More bursts than this never share a slot above the noise.
constexpr int most_sources = 4;
// Noise's eigenvalues spread by 2 sqrt(antennas / samples); this leaves a margin for its colour.
constexpr double noise_spread = 5;
// What is this far below the strongest source is rounding, or that source's own multipath.
constexpr double least_source_share = 1e-5;
// The constant modulus algorithm stops once a round turns the beam by less than 0.01 radian.
constexpr int most_rounds = 12;
constexpr double converged_cosine = 0.99995;

using Vector = Eigen::VectorXcd;
using Matrix = Eigen::MatrixXcd;

void combine(const std::vector<Input>& antennas, const Weights& weights, int count, Output out)
{
    std::fill_n(out.re, round_up(count), 0.0f);
    std::fill_n(out.im, round_up(count), 0.0f);
    for (std::size_t antenna = 0; antenna < antennas.size(); ++antenna)
        add_scaled(antennas[antenna], count, weights[antenna], out);
}

} // namespace

Samples gains_of(const std::vector<Input>& antennas, int first, const Planar& waveform)
{
    const float energy = correlate(waveform.data(), waveform.data(), waveform.size()).real();
    Samples gains;
    for (const Input& antenna : antennas)
        gains.push_back(correlate(antenna + first, waveform.data(), waveform.size()) /
                        (energy + 1e-35f));
    return gains;
}

Weights matched_to(const Samples& gains)
{
    float energy = 1e-35f;
    for (const Complex gain : gains)
        energy += std::norm(gain);
    Weights weights;
    for (const Complex gain : gains)
        weights.push_back(std::conj(gain) / energy);
    return weights;
}

Input Beam::form(const std::vector<Input>& antennas, const Weights& weights, int count)
{
    if (antennas.size() == 1)
        return antennas[0];
    earlier_.clear();
    for (const Input& antenna : antennas)
        earlier_.push_back(antenna + -before);
    combine(earlier_, weights, before + count, combined_.resize(before + count));
    return combined_.data() + before;
}

/// Beams are worked out in the space where the sources together look white.
struct Beamformer::State {
    std::vector<Input> antennas;
    int count = 0;
    /// A row per source: antennas to white space, and back.
    Matrix whiten, colour;
    Eigen::SelfAdjointEigenSolver<Matrix> solver;
    Planar beam;

    Weights weights(const Vector& white) const
    {
        const Vector row = whiten.transpose().lazyProduct(white.conjugate()).normalized();
        return {row.begin(), row.end()};
    }
    Vector white_beam(const Weights& weights) const
    {
        return colour.lazyProduct(widen(weights)).conjugate().normalized();
    }
    static Vector widen(const Samples& values)
    {
        return Eigen::VectorXcf::Map(values.data(), values.size()).cast<std::complex<double>>();
    }
};

Beamformer::Beamformer() : state_(std::make_unique<State>()) {}
Beamformer::~Beamformer() = default;

void Beamformer::survey(const std::vector<Input>& antennas, int count,
                        const std::vector<float>& noise_powers)
{
    State& s = *state_;
    s.antennas = antennas;
    s.count = count;
    const int size = antennas.size();
    Eigen::VectorXd scale = Eigen::VectorXd::Ones(size);
    for (std::size_t a = 0; a < noise_powers.size(); ++a)
        scale[a] = 1 / std::sqrt(noise_powers[a]);
    Matrix covariance = Matrix::Zero(size, size);
    for (int a = 0; a < size; ++a)
        for (int b = 0; b <= a; ++b)
            covariance(a, b) = std::complex<double>(correlate(antennas[a], antennas[b], count)) *
                               (scale[a] * scale[b] / count);
    const auto& powers = s.solver.compute(covariance).eigenvalues();

    const double spread = 1 + noise_spread * std::sqrt(1.0 * size / count);
    const double noise = noise_powers.empty() ? powers[(size - 1) / 2] : 1;
    const double threshold = std::max(spread * noise, least_source_share * powers[size - 1]);
    const int sources = std::clamp<int>((powers.array() > threshold).count(), 1, most_sources);
    s.whiten.resize(sources, size);
    s.colour.resize(sources, size);
    for (int k = 0; k < sources; ++k) {
        const double level = std::sqrt(powers[size - 1 - k]) + 1e-30;
        for (int a = 0; a < size; ++a) {
            const auto entry = s.solver.eigenvectors()(a, size - 1 - k);
            s.whiten(k, a) = std::conj(entry) * scale[a] / level;
            s.colour(k, a) = entry * level / scale[a];
        }
    }
}

int Beamformer::sources() const { return state_->whiten.rows(); }

Weights Beamformer::principal(int k) const { return state_->weights(Vector::Unit(sources(), k)); }

Weights Beamformer::towards(const Samples& amplitudes) const
{
    return state_->weights(state_->whiten.lazyProduct(State::widen(amplitudes)));
}

Weights Beamformer::apart_from(const Weights& beam) const
{
    const Vector taken = state_->white_beam(beam);
    const int axis = std::abs(taken[0]) < std::abs(taken[1]) ? 0 : 1;
    return state_->weights(Vector::Unit(sources(), axis) - taken * std::conj(taken[axis]));
}

Weights Beamformer::constant_modulus(const Weights& start)
{
    State& s = *state_;
    Weights beam = start;
    Samples amplitudes(beam.size());
    for (int round = 0; round < most_rounds; ++round) {
        const Output heard = s.beam.resize(s.count);
        combine(s.antennas, beam, s.count, heard);
        limit(heard, s.count);
        for (std::size_t a = 0; a < beam.size(); ++a)
            amplitudes[a] = correlate(s.antennas[a], heard, s.count);
        const Vector before = s.white_beam(beam);
        beam = towards(amplitudes);
        if (std::abs(before.dot(s.white_beam(beam))) > converged_cosine)
            break;
    }
    return beam;
}

} // namespace gr::sparseais::ais
