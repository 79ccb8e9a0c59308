// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "blocks/burst_batches.h"
#include "blocks/dict_values.h"
#include "blocks/flow_control.h"
#include "io/outlet.h"

#include <gnuradio/io_signature.h>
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

/// A number, flag, text, bytes or list from a burst's dictionary. Anything else, and NaN, is None.
py::object plain_value(const pmt::pmt_t& value)
{
    if (value->is_real()) {
        const double number = pmt::to_double(value);
        return std::isfinite(number) ? py::float_(number) : py::object(py::none());
    }
    if (value->is_symbol()) {
        const std::string text = pmt::symbol_to_string(value);
        return py::reinterpret_steal<py::str>(
            PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
    }
    if (value->is_integer())
        return py::int_(pmt::to_long(value));
    if (value->is_uint64())
        return py::int_(pmt::to_uint64(value));
    if (value->is_bool())
        return py::bool_(pmt::to_bool(value));
    if (value->is_u8vector()) {
        std::size_t size = 0;
        const auto* bytes = pmt::u8vector_elements(value, size);
        return py::bytes(reinterpret_cast<const char*>(bytes), size);
    }
    if (value->is_vector()) {
        py::list entries;
        for (std::size_t k = 0; k < pmt::length(value); ++k)
            entries.append(plain_value(pmt::vector_ref(value, k)));
        return std::move(entries);
    }
    return py::none();
}

/// Calls Python once for the decoded bursts that wait, with a dict of each one's `keys`.
class batch_sink : public burst_batches {
public:
    using Take = std::function<void(py::list)>;

    /// The first key is the payload's.
    batch_sink(const std::vector<std::string>& keys, Take take, std::function<void()> stop,
               bool live)
        : gr::block("batch_sink", gr::io_signature::make(0, 0, 0), gr::io_signature::make(0, 0, 0)),
          burst_batches(live), take_(std::move(take)), stop_(std::move(stop))
    {
        for (const auto& key : keys) {
            keys_.push_back(pmt::intern(key));
            // Never released: this block may end in a thread that does not hold the GIL.
            names_.push_back(PyUnicode_InternFromString(key.c_str()));
        }
    }

    bool stop() override
    {
        warn_on_error(stop_);
        return true;
    }

private:
    void take(const std::vector<pmt::pmt_t>& pdus) override
    {
        std::vector<std::vector<pmt::pmt_t>> rows;
        for (const auto& pdu : pdus)
            warn_on_error([&] {
                auto values = dict_values(pmt::car(pdu), keys_);
                if (values[0] && pmt::length(values[0]))
                    rows.push_back(std::move(values));
            });
        if (rows.empty())
            return;
        const py::gil_scoped_acquire gil;
        py::list bursts;
        for (const auto& values : rows) {
            py::dict burst;
            for (std::size_t k = 0; k < values.size(); ++k)
                if (values[k])
                    burst[names_[k]] = plain_value(values[k]);
            bursts.append(burst);
        }
        take_(bursts);
    }

    const Take take_;
    const std::function<void()> stop_;
    std::vector<pmt::pmt_t> keys_;
    std::vector<py::handle> names_;
};

bool flush(io::Outlet& outlet, int timeout_ms)
{
    try {
        const py::gil_scoped_release released;
        return outlet.flush(timeout_ms);
    } catch (const std::system_error& error) {
        errno = error.code().value();
        PyErr_SetFromErrno(PyExc_OSError);
        throw py::error_already_set();
    }
}

void bind_sinks(py::module_& module)
{
    py::class_<line_sink, gr::block, gr::basic_block, line_sink::sptr>(module, "line_sink")
        .def(py::init([](const Path& destination, const std::string& tag, bool live) {
                 return line_sink::make(destination.string(), tag, live);
             }),
             "destination"_a, "tag"_a, "live"_a)
        .def("write", &line_sink::write, without_gil())
        .def("set_live", &line_sink::set_live)
        .def("messages", &line_sink::messages)
        .def("missed", &line_sink::missed)
        .def("dropped", &line_sink::dropped)
        .def("error", &line_sink::error);

    py::class_<batch_sink, gr::block, gr::basic_block, std::shared_ptr<batch_sink>>(
        module, "batch_sink", py::dynamic_attr(), py::multiple_inheritance())
        .def(py::init([](const std::vector<std::string>& keys, batch_sink::Take take,
                         std::function<void()> stop, bool live) {
                 return gnuradio::make_block_sptr<batch_sink>(keys, take, stop, live);
             }),
             "keys"_a, "take"_a, "stop"_a, "live"_a);

    py::class_<io::Outlet>(module, "Outlet")
        .def(py::init([](const Path& path) {
                 const py::gil_scoped_release released;
                 return std::make_unique<io::Outlet>(path.string());
             }),
             "path"_a)
        .def("send",
             [](io::Outlet& outlet, const std::vector<std::string>& texts) {
                 for (const auto& text : texts)
                     outlet.send(text);
             })
        .def("flush", &flush)
        .def("missed", &io::Outlet::missed);
}

const Binder binder([](py::module_& module) {
    bind_sinks(module);
    py::class_<Backlog>(module, "Backlog")
        .def(py::init<gr::basic_block*>(), "source"_a)
        .def("wait", &Backlog::wait, without_gil())
        .def("wait_live", &Backlog::wait_live, without_gil())
        .def("ended", &Backlog::ended)
        .def("drained", &Backlog::drained);
    module.def("end_stream", &end_stream, "source"_a, without_gil());
});

} // namespace
