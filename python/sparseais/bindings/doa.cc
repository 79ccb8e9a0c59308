// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "doa/estimator.h"
#include "doa/principal.h"
#include "doa/scene.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <utility>

namespace {

using namespace gr::sparseais::doa;
using namespace pybind11::literals;

template <class Owner>
auto as_array(Reals Owner::*member)
{
    return [member](const Owner& owner) {
        return py::array_t<double>((owner.*member).size(), (owner.*member).data());
    };
}

template <class Real>
py::object estimate_blocks(const Estimator& estimator, const py::array& input)
{
    using Blocks = py::array_t<std::complex<Real>, py::array::c_style | py::array::forcecast>;
    const Blocks blocks(input);
    const bool batch = blocks.ndim() == 3;
    const auto antennas = blocks.shape(batch), count = blocks.shape(batch + 1);
    std::vector<Estimate> estimates(batch ? blocks.shape(0) : 1);
    const std::complex<Real>* row = blocks.data();
    {
        const py::gil_scoped_release unlocked;
        for (std::size_t index = 0; index < estimates.size(); ++index) {
            Snapshots::Rows<Real> rows(antennas);
            for (auto& start : rows)
                start = std::exchange(row, row + count);
            try {
                estimates[index] = estimator({std::move(rows), static_cast<std::size_t>(count)});
            } catch (const std::invalid_argument& error) {
                if (!batch)
                    throw;
                throw std::invalid_argument("block " + std::to_string(index) + ": " + error.what());
            }
        }
    }
    return batch ? py::cast(std::move(estimates)) : py::cast(std::move(estimates[0]));
}

py::array_t<Scene::Sample> render_snapshots(int antennas, double spacing,
                                            const std::vector<Position>& positions,
                                            std::optional<Sector> sector, std::uint64_t seed,
                                            double gain_error_db, double phase_error_deg,
                                            const Reals& angles_deg, const Reals& levels_db,
                                            double snr_db, double correlation, std::size_t count)
{
    Scene scene(Array::make(antennas, spacing, positions, sector), seed, gain_error_db,
                phase_error_deg);
    scene.set_sources(angles_deg, levels_db);
    scene.set_snr(snr_db);
    scene.set_correlation(correlation);
    py::array_t<Scene::Sample> block({std::size_t(antennas), count});
    std::vector<Scene::Sample*> rows;
    for (int m = 0; m < antennas; ++m)
        rows.push_back(block.mutable_data() + m * count);
    scene.render({}, rows, count);
    return block;
}

using Samples = py::array_t<std::complex<float>, py::array::c_style | py::array::forcecast>;

py::tuple principal_response_of(const Samples& samples, float noise_power)
{
    if (samples.ndim() != 2 || samples.shape(0) < 1)
        throw std::invalid_argument("samples are antennas by samples");
    const auto [response, variance] = principal_response(
        {samples.data(), samples.data() + samples.size()}, samples.shape(0), noise_power);
    return py::make_tuple(Samples(response.size(), response.data()), variance);
}

void bind(py::module_& module)
{
    module.def("principal_response", principal_response_of, "samples"_a, "noise_power"_a,
               "The strongest waveform's amplitude at each antenna, and the variance of each.");
    module.def("render_snapshots", render_snapshots, "The kernel behind doa.simulate_snapshots.");
    py::class_<Iteration>(module, "DoaIteration", "One iteration of the paper's method.")
        .def_readonly("fine", &Iteration::fine)
        .def_property_readonly("grid_deg", as_array(&Iteration::grid_deg))
        .def_property_readonly("spectrum", as_array(&Iteration::spectrum));

    py::class_<Estimate>(module, "DoaEstimate", "The sources in one block of snapshots.")
        .def_property_readonly("angles_deg", as_array(&Estimate::angles_deg))
        .def_property_readonly("powers", as_array(&Estimate::powers))
        .def_property_readonly("sigmas_deg", as_array(&Estimate::sigmas_deg))
        .def_property_readonly("spectrum", as_array(&Estimate::spectrum))
        .def_readonly("noise_power", &Estimate::noise_power)
        .def_readonly("dead_antennas", &Estimate::dead_antennas)
        .def_readonly("history", &Estimate::history)
        .def("__repr__", [](const py::object& self) {
            return py::str("DoaEstimate(angles_deg={0.angles_deg}, sigmas_deg={0.sigmas_deg}, "
                           "powers={0.powers})")
                .format(self);
        });

    const BayesParameters paper;
    py::class_<Estimator>(module, "DoaEstimator", "The kernel behind estimate_doa.")
        .def(py::init([](int antennas, std::optional<int> sources, double spacing,
                         const std::string& method, std::optional<Sector> sector,
                         const std::vector<Position>& positions, std::vector<Complex> calibration,
                         double array_error, int spectrum_points, double grid_deg,
                         double least_fission_deg, double step, int active_points, double rho,
                         double a, double b, double initial_alpha, double initial_precision,
                         double tolerance, int max_iterations, bool carry_alpha, double merge_deg,
                         bool history) {
                 return new Estimator(Array::make(antennas, spacing, positions, sector),
                                      {parse_method(method),
                                       sources,
                                       std::move(calibration),
                                       array_error,
                                       spectrum_points,
                                       {grid_deg, least_fission_deg, step, active_points, rho, a, b,
                                        initial_alpha, initial_precision, tolerance, max_iterations,
                                        carry_alpha, merge_deg, history}});
             }),
             "antennas"_a, "sources"_a = py::none(), "spacing"_a = 0.5, "method"_a = "fast",
             "sector"_a = py::none(), "positions"_a = py::tuple(), "calibration"_a = py::tuple(),
             "array_error"_a = Options().array_error, "spectrum_points"_a = 0,
             "grid_deg"_a = paper.grid_deg, "least_fission_deg"_a = paper.least_fission_deg,
             "step"_a = paper.step, "active_points"_a = paper.active_points, "rho"_a = paper.rho,
             "a"_a = paper.a, "b"_a = paper.b, "initial_alpha"_a = paper.initial_alpha,
             "initial_precision"_a = paper.initial_precision, "tolerance"_a = paper.tolerance,
             "max_iterations"_a = paper.max_iterations, "carry_alpha"_a = paper.carry_alpha,
             "merge_deg"_a = paper.merge_deg, "history"_a = false)
        .def("__call__", [](const Estimator& estimator, const py::array& blocks) {
            if (blocks.ndim() != 2 && blocks.ndim() != 3)
                throw std::invalid_argument(
                    "snapshots are antennas by samples, or a stack of such");
            return py::isinstance<py::array_t<std::complex<float>>>(blocks)
                       ? estimate_blocks<float>(estimator, blocks)
                       : estimate_blocks<double>(estimator, blocks);
        });
}

const Binder binder(bind);

} // namespace
