// SPDX-License-Identifier: GPL-3.0-or-later
// What the parts of the waveform codec share.
#pragma once

#include <cmath>
#include <complex>
#include <vector>

namespace gr::sparseais::sparse {

using Complex = std::complex<float>;
using Waveform = std::vector<Complex>;

constexpr double pi = 3.14159265358979323846;

/// A complex number in whole steps.
struct Steps {
    int real = 0;
    int imag = 0;

    Steps() = default;
    explicit Steps(Complex value) : real(std::lrint(value.real())), imag(std::lrint(value.imag()))
    {
    }
    Complex value() const { return Complex(real, imag); }
};

inline double power_of_db(double db) { return std::pow(10.0, db / 10); }
inline double amplitude_of_db(double db) { return std::pow(10.0, db / 20); }

} // namespace gr::sparseais::sparse
