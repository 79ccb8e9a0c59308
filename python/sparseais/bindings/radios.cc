// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "blocks/radio_blocks.h"

#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

using namespace gr::sparseais;
using namespace pybind11::literals;

namespace {

void push(io::SampleQueue& queue, py::array_t<std::uint8_t, py::array::c_style> raw,
          const std::string& format, decltype(io::Chunk::time) time, std::size_t limit)
{
    io::Chunk chunk{io::SampleFormat::parse(format), 0, 0, {}, time};
    if (raw.ndim() != 3 || !chunk.format.complex ||
        std::size_t(raw.shape(2)) != chunk.format.sample_bytes())
        throw std::invalid_argument("raw must be antennas by samples by bytes of a complex sample");
    chunk.antennas = raw.shape(0);
    chunk.count = raw.shape(1);
    chunk.bytes.assign(raw.data(), raw.data() + raw.size());
    const py::gil_scoped_release unlocked;
    queue.push(std::move(chunk), limit);
}

// In a submodule, since they are parts of the package `radios` and not for users.
const Binder binder([](py::module_& parent) {
    auto module = parent.def_submodule("_radios");
    using Queue = std::shared_ptr<io::SampleQueue>;
    py::class_<io::SampleQueue, Queue>(module, "SampleQueue")
        .def(py::init())
        .def("push", &push, "raw"_a, "format"_a, "time"_a, "limit"_a)
        .def("set_closed", &io::SampleQueue::set_closed, "closed"_a);
    py::class_<queue_source, gr::sync_block, gr::block, gr::basic_block,
               std::shared_ptr<queue_source>>(module, "queue_source")
        .def(py::init<Queue, int, queue_source::hook, queue_source::hook>(), "queue"_a,
             "antennas"_a, "on_start"_a, "on_stop"_a);
    py::class_<frame_sink, gr::block, gr::basic_block, std::shared_ptr<frame_sink>>(module,
                                                                                    "frame_sink")
        .def(py::init<int, double, int, int, int>(), "socket"_a, "rate"_a, "antennas"_a,
             "sample_bytes"_a, "batch"_a);
});

} // namespace
