// SPDX-License-Identifier: GPL-3.0-or-later
// Shadows lib/doa/matrix.h, so that the estimator can be timed on Eigen's matrices.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include <algorithm>
#include <memory>
#include <vector>

namespace gr::sparseais::doa {

using Complex = std::complex<double>;
using Reals = std::vector<double>;

constexpr double pi = EIGEN_PI;

inline double abs2(Complex z) { return Eigen::numext::abs2(z); }

inline Complex dot(const Complex* a, const Complex* b, int size)
{
    return Eigen::VectorXcd::Map(a, size).dot(Eigen::VectorXcd::Map(b, size));
}

struct Matrix {
    Eigen::MatrixXcd m;

    Matrix() {}
    Matrix(int rows, int columns) : m(rows, columns) {}
    template <class Expression>
    Matrix(const Eigen::MatrixBase<Expression>& values) : m(values)
    {
    }
    static Matrix zero(int rows, int columns) { return Eigen::MatrixXcd::Zero(rows, columns); }

    int rows() const { return m.rows(); }
    int columns() const { return m.cols(); }
    Complex* column(int j) { return m.col(j).data(); }
    const Complex* column(int j) const { return m.col(j).data(); }
    Complex& operator()(int i, int j) { return m(i, j); }
    Complex operator()(int i, int j) const { return m(i, j); }
    double trace() const { return m.trace().real(); }
    Matrix& operator*=(double factor) { return m *= factor, *this; }
    Matrix& add(double factor, const Matrix& other) { return m += factor * other.m, *this; }
    Matrix& add_to_diagonal(double value) { return m.diagonal().array() += value, *this; }

    double invert(double least_pivot = 0)
    {
        // Eigen's closed form for the commonest size is far quicker than its factorisations.
        if (rows() == 2) {
            const Eigen::Matrix2cd pair = m;
            const double first = pair(0, 0).real(), determinant = pair.determinant().real();
            m = pair.inverse();
            return first > least_pivot && determinant > first * least_pivot ? std::log(determinant)
                                                                            : NAN;
        }
        const Eigen::LLT<Eigen::MatrixXcd> factor(m);
        const auto pivots = factor.matrixLLT().diagonal().array().abs2();
        if (factor.info() != Eigen::Success || !(pivots > least_pivot).all())
            return NAN;
        factor.solveInPlace(m.setIdentity());
        return pivots.log().sum();
    }
};

// At these sizes the lazy product is the quicker of Eigen's two.
inline Matrix operator*(const Matrix& a, const Matrix& b) { return a.m.lazyProduct(b.m); }
inline Matrix inner(const Matrix& a, const Matrix& b) { return a.m.adjoint().lazyProduct(b.m); }
inline Matrix outer(const Matrix& a, const Matrix& b) { return a.m.lazyProduct(b.m.adjoint()); }

inline Complex product_diagonal(const Matrix& a, const Matrix& b, int k)
{
    return a.m.row(k).transpose().cwiseProduct(b.m.col(k)).sum();
}

inline double product_trace(const Matrix& a, const Matrix& b)
{
    return a.m.lazyProduct(b.m).trace().real();
}

} // namespace gr::sparseais::doa
