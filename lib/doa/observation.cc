// SPDX-License-Identifier: GPL-3.0-or-later
#include "doa/observation.h"

#include <stdexcept>
#include <string>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "doa/observation.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::sparseais::doa::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
// Rows are padded by 8, so a vector may run past their end.
using Tag = hn::CappedTag<double, 8>;

/// The sum of a conj(b), whose imaginary parts lie `stride` after their real parts.
Complex correlate(const double* a, const double* b, int count, int stride)
{
    const Tag tag;
    auto rr = hn::Zero(tag), ii = rr, ir = rr, ri = rr;
    for (int t = 0; t < count; t += hn::Lanes(tag)) {
        const auto ar = hn::LoadU(tag, a + t), ai = hn::LoadU(tag, a + stride + t);
        const auto br = hn::LoadU(tag, b + t), bi = hn::LoadU(tag, b + stride + t);
        rr = hn::MulAdd(ar, br, rr);
        ii = hn::MulAdd(ai, bi, ii);
        ir = hn::MulAdd(ai, br, ir);
        ri = hn::MulAdd(ar, bi, ri);
    }
    return {hn::GetLane(hn::SumOfLanes(tag, hn::Add(rr, ii))),
            hn::GetLane(hn::SumOfLanes(tag, hn::Sub(ir, ri)))};
}

/// out = the sum over antennas of conj(weight) times the antenna's row.
void beamform(const double* planes, const Complex* weights, int antennas, int count, int stride,
              double* out)
{
    const Tag tag;
    for (int t = 0; t < count; t += hn::Lanes(tag)) {
        auto rr = hn::Zero(tag), ii = rr, ir = rr, ri = rr;
        for (int m = 0; m < antennas; ++m) {
            const double* row = planes + 2 * m * stride + t;
            const auto ar = hn::LoadU(tag, row), ai = hn::LoadU(tag, row + stride);
            const auto br = hn::Set(tag, weights[m].real()), bi = hn::Set(tag, weights[m].imag());
            rr = hn::MulAdd(ar, br, rr);
            ii = hn::MulAdd(ai, bi, ii);
            ir = hn::MulAdd(ai, br, ir);
            ri = hn::MulAdd(ar, bi, ri);
        }
        hn::StoreU(hn::Add(rr, ii), tag, out + t);
        hn::StoreU(hn::Sub(ir, ri), tag, out + stride + t);
    }
}

} // namespace gr::sparseais::doa::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::sparseais::doa {

HWY_EXPORT(correlate);
HWY_EXPORT(beamform);

namespace {

constexpr std::size_t chunk = 1024;
constexpr int padding = 8;

template <class Real>
double largest_part(const Snapshots::Rows<Real>& rows, std::size_t count)
{
    double largest = 0;
    for (std::size_t m = 0; m < rows.size(); ++m)
        for (std::size_t t = 0; t < count; ++t)
            for (const double part : {rows[m][t].real(), rows[m][t].imag()}) {
                if (!std::isfinite(part))
                    throw std::invalid_argument("snapshot " + std::to_string(t) + " of antenna " +
                                                std::to_string(m) + " is NaN or infinite");
                largest = std::max(largest, std::abs(part));
            }
    return largest;
}

} // namespace

Observation::Observation(const Snapshots& snapshots, const std::vector<Complex>& calibration)
    : snapshots_(snapshots.count), kept_(static_cast<int>(std::min(snapshots_, chunk))),
      stride_((kept_ + 2 * padding - 1) / padding * padding)
{
    planes_.resize(2 * stride_ * snapshots.antennas());
    std::visit(
        [&](const auto& rows) {
            accumulate(rows, calibration);
            if (const double total = covariance_.trace(); !(total > 1e-200 && total < 1e200)) {
                scale_ = 1 / std::max(largest_part(rows, snapshots_), 1e-290);
                accumulate(rows, calibration);
            }
        },
        snapshots.rows);
    power_ = covariance_.trace() / snapshots_ / snapshots.antennas();
    if (!silent())
        covariance_ *= 1 / (power_ * snapshots_);
    // A noise floor at -90 dB keeps the likelihood of noiseless input finite.
    covariance_.add_to_diagonal(1e-9);
}

template <class Real>
void Observation::accumulate(const Snapshots::Rows<Real>& rows,
                             const std::vector<Complex>& calibration)
{
    const int size = static_cast<int>(rows.size());
    covariance_ = Matrix::zero(size, size);
    // Backwards, so that the first chunk stays in the planes.
    for (std::size_t end = snapshots_; end > 0;) {
        const std::size_t start = (end - 1) / chunk * chunk;
        const int count = static_cast<int>(end - start);
        for (int m = 0; m < size; ++m) {
            const Complex gain = calibration.empty() ? scale_ : scale_ * (1.0 / calibration[m]);
            const Real* in = reinterpret_cast<const Real*>(rows[m] + start);
            double* __restrict real = &planes_[2 * m * stride_];
            double* __restrict imag = real + stride_;
            for (int t = 0; t < count; ++t) {
                real[t] = in[2 * t] * gain.real() - in[2 * t + 1] * gain.imag();
                imag[t] = in[2 * t] * gain.imag() + in[2 * t + 1] * gain.real();
            }
            std::fill_n(real + count, padding, 0.0);
            std::fill_n(imag + count, padding, 0.0);
        }
        for (int j = 0; j < size; ++j)
            for (int i = j; i < size; ++i)
                covariance_(i, j) += HWY_DYNAMIC_DISPATCH(correlate)(
                    &planes_[2 * i * stride_], &planes_[2 * j * stride_], count, stride_);
        end = start;
    }
    for (int j = 0; j < size; ++j) {
        covariance_(j, j) = covariance_(j, j).real();
        for (int i = 0; i < j; ++i)
            covariance_(i, j) = std::conj(covariance_(j, i));
    }
}

Observation Observation::subset(const std::vector<int>& antennas) const
{
    const int size = static_cast<int>(antennas.size());
    Observation part = *this;
    part.covariance_ = Matrix(size, size);
    part.planes_.resize(2 * stride_ * size);
    for (int j = 0; j < size; ++j) {
        std::copy_n(&planes_[2 * antennas[j] * stride_], 2 * stride_,
                    &part.planes_[2 * j * stride_]);
        for (int i = 0; i < size; ++i)
            part.covariance_(i, j) = covariance_(antennas[i], antennas[j]);
    }
    const double share = part.covariance_.trace() / size;
    part.covariance_ *= 1 / share;
    part.power_ *= share;
    return part;
}

double Observation::effective_snapshots(const Matrix& projector) const
{
    const int antennas = projector.rows();
    Reals noise(planes_.size());
    for (int m = 0; m < antennas; ++m)
        HWY_DYNAMIC_DISPATCH(beamform)
    (planes_.data(), projector.column(m), antennas, kept_, stride_, &noise[2 * m * stride_]);
    const auto autocorrelation = [&](int lag) {
        Complex sum = 0;
        for (int m = 0; m < antennas; ++m) {
            const double* row = &noise[2 * m * stride_];
            sum += HWY_DYNAMIC_DISPATCH(correlate)(row + lag, row, kept_ - lag, stride_);
        }
        return abs2(sum) / (kept_ - lag);
    };
    const double at_zero = autocorrelation(0) * kept_;
    if (!(at_zero > 0))
        return snapshots_;

    // A covariance's variance grows by the sum of the squared autocorrelation over all lags.
    const double samples = projector.trace() * kept_;
    double growth = 1;
    for (int lag = 1, width = 1; lag < kept_; lag += width) {
        width = 1 + lag / 4;
        const double term = autocorrelation(lag) * kept_ / at_zero;
        // White noise gives terms of 1 / samples, and this passes it 999 times in 1000.
        if (term < (lag == 1 ? 7 : growth) / samples)
            break;
        growth += 2 * width * term;
    }
    return std::max(snapshots_ / growth, 1.0);
}

} // namespace gr::sparseais::doa
#endif
