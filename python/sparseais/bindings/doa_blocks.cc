// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include <gnuradio/sparseais/grdoa_estimator.h>
#include <gnuradio/sparseais/ula_source.h>

#include <pybind11/complex.h>
#include <pybind11/stl.h>

namespace {

using namespace gr::sparseais;
using namespace pybind11::literals;

void bind(py::module_& module)
{
    const py::tuple none;

    py::class_<ula_source, gr::sync_block, gr::block, gr::basic_block, ula_source::sptr>(
        module, "ula_source", "Simulates snapshots of a uniform linear array.")
        .def(py::init(&ula_source::make), "elements"_a = 10, "spacing"_a = 0.5,
             "angles_deg"_a = py::make_tuple(-25, 5), "snr_db"_a = 10, "correlation"_a = 0,
             "seed"_a = 1, "gain_error_db"_a = 0, "phase_error_deg"_a = 0, "inputs"_a = 0,
             "levels_db"_a = none, "positions"_a = none)
        .def("set_angles", &ula_source::set_angles)
        .def("set_levels", &ula_source::set_levels)
        .def("set_spacing", &ula_source::set_spacing)
        .def("set_snr", &ula_source::set_snr)
        .def("set_correlation", &ula_source::set_correlation)
        .def("gains", &ula_source::gains);

    py::class_<grdoa_estimator, gr::block, gr::basic_block, grdoa_estimator::sptr>(
        module, "grdoa_estimator",
        "Finds the directions of the sources in each block of snapshots.")
        .def(py::init(&grdoa_estimator::make), "antennas"_a, "snapshots"_a = 4096, "sources"_a = 0,
             "spacing"_a = 0.5, "positions"_a = none, "sector"_a = none, "calibration"_a = none,
             "method"_a = "fast", "max_sources"_a = 2, "spectrum_points"_a = 512)
        .def("set_calibration", &grdoa_estimator::set_calibration)
        .def("set_sources", &grdoa_estimator::set_sources)
        .def("set_method", &grdoa_estimator::set_method);
}

const Binder binder(bind);

} // namespace
