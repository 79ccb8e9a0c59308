// SPDX-License-Identifier: GPL-3.0-or-later
#include "doa/matrix.h"

namespace gr::sparseais::doa {
namespace {

/// Entry (i, j) is the sum of term(i, j, k) over k below `depth`. The commonest depths, one and two
/// sources, are unrolled.
template <class Term>
Matrix sum_of(int rows, int columns, int depth, Term term)
{
    Matrix result(rows, columns);
    const auto fill = [&](auto count) {
        for (int j = 0; j < columns; ++j) {
            Complex* __restrict out = result.column(j);
            for (int i = 0; i < rows; ++i) {
                Complex sum = 0;
                for (int k = 0; k < count; ++k)
                    sum += term(i, j, k);
                out[i] = sum;
            }
        }
    };
    if (depth == 1)
        fill(std::integral_constant<int, 1>());
    else if (depth == 2)
        fill(std::integral_constant<int, 2>());
    else
        fill(depth);
    return result;
}

} // namespace

Matrix operator*(const Matrix& a, const Matrix& b)
{
    return sum_of(a.rows(), b.columns(), a.columns(),
                  [&](int i, int j, int k) { return a(i, k) * b(k, j); });
}

Matrix inner(const Matrix& a, const Matrix& b)
{
    return sum_of(a.columns(), b.columns(), a.rows(),
                  [&](int i, int j, int k) { return std::conj(a(k, i)) * b(k, j); });
}

Matrix outer(const Matrix& a, const Matrix& b)
{
    return sum_of(a.rows(), b.rows(), a.columns(),
                  [&](int i, int j, int k) { return a(i, k) * std::conj(b(j, k)); });
}

double Matrix::invert(double least_pivot)
{
    double log_determinant = 0, factor = 1;
    for (int k = 0; k < rows_; ++k) {
        Complex* pivot_column = column(k);
        const double pivot = pivot_column[k].real();
        if (!(pivot > least_pivot))
            return NAN;
        factor *= pivot;
        if (factor > 1e100 || factor < 1e-100) {
            log_determinant += std::log(factor);
            factor = 1;
        }
        pivot_column[k] = 1;
        const double reciprocal = 1 / pivot;
        for (int i = 0; i < rows_; ++i)
            pivot_column[i] *= reciprocal;
        for (int j = 0; j < rows_; ++j) {
            if (j == k)
                continue;
            Complex* other = column(j);
            const Complex multiple = other[k];
            other[k] = 0;
            for (int i = 0; i < rows_; ++i)
                other[i] -= multiple * pivot_column[i];
        }
    }
    return log_determinant + std::log(factor);
}

} // namespace gr::sparseais::doa
