// SPDX-License-Identifier: GPL-3.0-or-later
// Complex matrices of a few rows. An estimate takes hundreds of 2 by 2 products and inverses, where
// a general library's set-up for each costs more than the arithmetic.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <memory>
#include <vector>

namespace gr::sparseais::doa {

using Complex = std::complex<double>;
using Reals = std::vector<double>;

constexpr double pi = 3.14159265358979323846;

/// Unlike std::norm, which may go through a square root.
inline double abs2(Complex z) { return z.real() * z.real() + z.imag() * z.imag(); }

/// a^H b.
inline Complex dot(const Complex* a, const Complex* b, int size)
{
    Complex sum = 0;
    for (int i = 0; i < size; ++i)
        sum += std::conj(a[i]) * b[i];
    return sum;
}

/// Column by column. Small ones live on the stack. New entries are not initialised.
class Matrix {
public:
    Matrix() {}
    Matrix(int rows, int columns) { resize(rows, columns); }
    Matrix(const Matrix& other) { *this = other; }
    Matrix& operator=(const Matrix& other)
    {
        if (this != &other) {
            resize(other.rows_, other.columns_);
            std::copy_n(other.data_, size(), data_);
        }
        return *this;
    }

    static Matrix zero(int rows, int columns)
    {
        Matrix result(rows, columns);
        std::fill_n(result.data_, result.size(), 0.0);
        return result;
    }

    int rows() const { return rows_; }
    int columns() const { return columns_; }
    Complex* column(int j) { return data_ + j * rows_; }
    const Complex* column(int j) const { return data_ + j * rows_; }
    Complex& operator()(int i, int j) { return column(j)[i]; }
    Complex operator()(int i, int j) const { return column(j)[i]; }

    double trace() const
    {
        double sum = 0;
        for (int i = 0; i < rows_; ++i)
            sum += (*this)(i, i).real();
        return sum;
    }

    Matrix& operator*=(double factor)
    {
        for (int i = 0; i < size(); ++i)
            data_[i] *= factor;
        return *this;
    }

    /// this += factor * other.
    Matrix& add(double factor, const Matrix& other)
    {
        for (int i = 0; i < size(); ++i)
            data_[i] += factor * other.data_[i];
        return *this;
    }

    Matrix& add_to_diagonal(double value)
    {
        for (int i = 0; i < rows_; ++i)
            (*this)(i, i) += value;
        return *this;
    }

    /// Inverts a Hermitian matrix in place, and returns the logarithm of its former determinant.
    /// Returns NaN, leaving rubbish, if a pivot is not above `least_pivot`.
    double invert(double least_pivot = 0);

private:
    static constexpr int inline_size = 24;

    int size() const { return rows_ * columns_; }

    void resize(int rows, int columns)
    {
        rows_ = rows;
        columns_ = columns;
        if (size() > inline_size)
            heap_.reset(new double[2 * size()]);
        data_ = reinterpret_cast<Complex*>(size() > inline_size ? heap_.get() : local_);
    }

    int rows_ = 0, columns_ = 0;
    Complex* data_ = nullptr;
    std::unique_ptr<double[]> heap_;
    alignas(16) double local_[2 * inline_size];
};

Matrix operator*(const Matrix& a, const Matrix& b);
/// a^H b.
Matrix inner(const Matrix& a, const Matrix& b);
/// a b^H.
Matrix outer(const Matrix& a, const Matrix& b);

/// Entry (k, k) of a b.
inline Complex product_diagonal(const Matrix& a, const Matrix& b, int k)
{
    Complex sum = 0;
    for (int j = 0; j < a.columns(); ++j)
        sum += a(k, j) * b(j, k);
    return sum;
}

/// The real part of the trace of a b.
inline double product_trace(const Matrix& a, const Matrix& b)
{
    double sum = 0;
    for (int k = 0; k < a.rows(); ++k)
        sum += product_diagonal(a, b, k).real();
    return sum;
}

} // namespace gr::sparseais::doa
