// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::sparseais::dsp {

using Complex = std::complex<float>;
using Samples = std::vector<Complex>;

constexpr double pi = 3.14159265358979323846;

template <class Number>
constexpr Number square(Number x)
{
    return x * x;
}

} // namespace gr::sparseais::dsp
