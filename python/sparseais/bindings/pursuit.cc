// SPDX-License-Identifier: GPL-3.0-or-later
// OMP and K-SVD on arrays that sparse/pursuit.py has checked: one type, in Fortran order.
#include "binder.h"

#include "sparse/ksvd.h"

#include <pybind11/numpy.h>

namespace {

using namespace gr::sparseais::sparse;

template <class Scalar>
Columns<Scalar> columns(const py::array& array)
{
    if (!py::array_t<Scalar, py::array::f_style>::check_(array) || array.ndim() != 2)
        throw py::type_error("expected matrices of one type, in Fortran order");
    return {static_cast<const Scalar*>(array.data()), std::size_t(array.shape(0)),
            std::size_t(array.shape(1))};
}

template <class T>
py::array adopt(std::vector<T>& values)
{
    const auto* owned = new std::vector<T>(std::move(values));
    const py::capsule owner(owned, [](void* held) { delete static_cast<std::vector<T>*>(held); });
    return py::array(py::ssize_t(owned->size()), owned->data(), owner);
}

template <class Function>
py::tuple for_type_of(const py::array& array, Function function)
{
    const bool is_complex = array.dtype().kind() == 'c';
    if (array.itemsize() == (is_complex ? 8 : 4))
        return is_complex ? function(std::complex<float>()) : function(float());
    return is_complex ? function(std::complex<double>()) : function(double());
}

py::tuple run_omp(const py::array& atoms, const py::array& signals, std::size_t nonzero,
                  double tolerance)
{
    return for_type_of(atoms, [&](auto scalar) {
        using Scalar = decltype(scalar);
        const auto dictionary = columns<Scalar>(atoms), batch = columns<Scalar>(signals);
        Codes<Scalar> codes;
        {
            const py::gil_scoped_release unlocked;
            codes = Pursuit<Scalar>(dictionary).code(batch, nonzero, tolerance);
        }
        return py::make_tuple(adopt(codes.weights), adopt(codes.atoms), adopt(codes.starts));
    });
}

py::tuple run_ksvd(const py::array& signals, std::size_t atoms, std::size_t nonzero,
                   std::size_t iterations, double tolerance, std::uint64_t seed, bool exact)
{
    const auto heed_interrupt = [] {
        const py::gil_scoped_acquire locked;
        if (PyErr_CheckSignals())
            throw py::error_already_set();
    };
    const Training training{atoms, nonzero, iterations, tolerance, seed, exact, heed_interrupt};
    return for_type_of(signals, [&](auto scalar) {
        using Scalar = decltype(scalar);
        const auto batch = columns<Scalar>(signals);
        Learnt<Scalar> learnt;
        {
            const py::gil_scoped_release unlocked;
            learnt = ksvd(batch, training);
        }
        return py::make_tuple(adopt(learnt.atoms), adopt(learnt.errors));
    });
}

const Binder binder([](py::module_& module) {
    module.def("run_omp", run_omp);
    module.def("run_ksvd", run_ksvd);
});

} // namespace
