// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "io/sample_format.h"

#include <gnuradio/sparseais/sample_source.h>

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

using namespace gr::sparseais;
using namespace pybind11::literals;

namespace {

const Binder binder([](py::module_& module) {
    py::class_<capture>(module, "capture")
        .def(py::init<std::uint64_t, std::optional<std::uint64_t>, std::optional<std::int64_t>,
                      std::optional<double>, double>(),
             "first_byte"_a = 0, "samples"_a = py::none(), "unix_ns"_a = py::none(),
             "center_freq"_a = py::none(), "clock_sigma_s"_a = capture().clock_sigma_s);

    py::class_<sample_source, gr::sync_block, gr::block, gr::basic_block, sample_source::sptr>(
        module, "sample_source")
        // A path may be a name that is not valid UTF-8.
        .def(py::init([](const std::filesystem::path& path, const std::string& format, int channels,
                         const std::vector<capture>& captures, bool packed, double live_rate) {
                 return sample_source::make(path.string(), format, channels, captures, packed,
                                            live_rate);
             }),
             "path"_a, "format"_a, "channels"_a = 1, "captures"_a = std::vector<capture>(),
             "packed"_a = false, "live_rate"_a = 0)
        .def("finish", &sample_source::finish)
        .def("samples", &sample_source::samples)
        .def("failure", &sample_source::failure);

    py::class_<io::SampleFormat>(module, "SampleFormat")
        .def(py::init(&io::SampleFormat::parse), "name"_a)
        .def_readonly("name", &io::SampleFormat::name)
        .def_readonly("complex", &io::SampleFormat::complex)
        .def_property_readonly("sample_bytes", &io::SampleFormat::sample_bytes);
});

} // namespace
