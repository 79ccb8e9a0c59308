// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "blocks/dict_values.h"
#include "blocks/flow_control.h"

#include <gnuradio/sparseais/line_sink.h>

#include <pybind11/functional.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <cmath>

using namespace gr::sparseais;
using namespace pybind11::literals;

namespace {

// Takes a Path, or a name that is not valid UTF-8.
using Path = std::filesystem::path;
using without_gil = py::call_guard<py::gil_scoped_release>;

/// A number, text or bytes from a burst's dictionary. Anything else, and NaN, is None.
py::object plain_value(const pmt::pmt_t& value)
{
    if (pmt::is_symbol(value))
        return py::str(pmt::symbol_to_string(value));
    if (pmt::is_integer(value))
        return py::int_(pmt::to_long(value));
    if (pmt::is_real(value) && std::isfinite(pmt::to_double(value)))
        return py::float_(pmt::to_double(value));
    if (pmt::is_u8vector(value)) {
        std::size_t size = 0;
        const auto* bytes = pmt::u8vector_elements(value, size);
        return py::bytes(reinterpret_cast<const char*>(bytes), size);
    }
    return py::none();
}

using Rows = std::vector<py::list>;

/// Calls Python once per batch, with a row for each message: its sentences, then its `keys`.
line_sink::formatter by_rows(const std::vector<std::string>& names,
                             std::function<std::vector<std::string>(Rows)> format)
{
    std::vector<pmt::pmt_t> keys;
    for (const auto& name : names)
        keys.push_back(pmt::intern(name));
    return [keys, format](const std::vector<line_sink::message>& batch) {
        const py::gil_scoped_acquire gil;
        Rows rows(batch.size());
        for (std::size_t k = 0; k < batch.size(); ++k) {
            rows[k].append(py::cast(batch[k].nmea));
            for (const auto& value : dict_values(batch[k].meta, keys))
                rows[k].append(value ? plain_value(value) : py::none());
        }
        return format(std::move(rows));
    };
}

void bind_sinks(py::module_& module)
{
    py::class_<line_sink, gr::block, gr::basic_block, line_sink::sptr>(module, "line_sink")
        .def(py::init([](const Path& destination, const std::string& tag, bool live,
                         const std::vector<std::string>& keys,
                         std::function<std::vector<std::string>(Rows)> format) {
                 return line_sink::make(destination.string(), tag, live,
                                        by_rows(keys, std::move(format)));
             }),
             "destination"_a, "tag"_a, "live"_a, "keys"_a, "format"_a.none(false))
        .def("write", &line_sink::write, without_gil())
        .def("set_live", &line_sink::set_live)
        .def("messages", &line_sink::messages)
        .def("missed", &line_sink::missed)
        .def("error", &line_sink::error);
    module.def(
        "nmea_sink",
        [](const Path& destination, const std::string& tag, bool live) {
            return line_sink::make(destination.string(), tag, live);
        },
        "destination"_a = "-", "tag"_a = "", "live"_a = false,
        "A block that writes decoded bursts as NMEA to '-', a file, 'udp://HOST:PORT' or "
        "'tcp://[HOST:]PORT'.");
}

const Binder binder([](py::module_& module) {
    bind_sinks(module);
    py::class_<Backlog>(module, "Backlog")
        .def(py::init<gr::basic_block*>(), "source"_a)
        .def("wait", &Backlog::wait, without_gil())
        .def("ended", &Backlog::ended)
        .def("drained", &Backlog::drained);
    module.def("end_stream", &end_stream, "source"_a, without_gil());
});

} // namespace
