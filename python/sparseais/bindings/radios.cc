// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "blocks/radio_blocks.h"

#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

using namespace gr::sparseais;
using namespace pybind11::literals;

namespace {

using Bytes = py::array_t<std::uint8_t, py::array::c_style>;
using Queue = std::shared_ptr<io::SampleQueue>;
using without_gil = py::call_guard<py::gil_scoped_release>;

template <class Value>
py::array_t<Value> as_array(const std::vector<Value>& values)
{
    return py::array_t<Value>(values.size(), values.data());
}

void push(io::SampleQueue& queue, Bytes raw, const std::string& format)
{
    io::Chunk chunk{io::SampleFormat::parse(format), 0, 0, {}, {}};
    if (raw.ndim() != 3 || !chunk.format.complex ||
        std::size_t(raw.shape(2)) != chunk.format.sample_bytes())
        throw std::invalid_argument("raw must be antennas by samples by bytes of a complex sample");
    chunk.antennas = raw.shape(0);
    chunk.count = raw.shape(1);
    chunk.bytes.assign(raw.data(), raw.data() + raw.size());
    const py::gil_scoped_release unlocked;
    queue.push(std::move(chunk));
}

void bind_clock(py::module_& module)
{
    py::class_<io::TimeMark>(module, "TimeMark")
        .def_readonly("unix_ns", &io::TimeMark::unix_ns)
        .def_readonly("sigma_s", &io::TimeMark::sigma_s)
        .def_readonly("lost_s", &io::TimeMark::lost_s);
    py::class_<io::HostTime>(module, "HostTime")
        .def(py::init<double, std::int64_t, double>(), "steady_s"_a, "unix_offset_ns"_a,
             "sigma_s"_a);
    py::class_<io::ArrivalClock>(module, "ArrivalClock")
        .def(py::init<double, double, bool>(), "rate"_a, "latency_s"_a, "silent_losses"_a)
        .def("skip", &io::ArrivalClock::skip, "seconds"_a)
        .def("stamp", &io::ArrivalClock::stamp, "count"_a, "waiting"_a, "now"_a);
}

void bind_meter(py::module_& module)
{
    py::class_<io::Levels>(module, "Levels")
        .def_property_readonly("crests", [](const io::Levels& of) { return as_array(of.crests); })
        .def_property_readonly("quietest",
                               [](const io::Levels& of) { return as_array(of.quietest); });
    py::class_<io::SampleMeter>(module, "SampleMeter")
        .def(py::init<double>(), "rate"_a)
        .def_readonly_static("block_s", &io::SampleMeter::block_s)
        .def("take", [](io::SampleMeter& meter,
                        Bytes raw) { return meter.take(raw.data(), raw.size() / 2); })
        .def("forget_pairing", &io::SampleMeter::forget_pairing)
        .def("seconds", &io::SampleMeter::seconds)
        .def("restart", &io::SampleMeter::restart, "blind_s"_a);
}

void bind_queue(py::module_& module)
{
    using Socket = io::SampleSocket;
    py::class_<Socket, std::shared_ptr<Socket>>(module, "SampleSocket")
        .def(py::init<int, double, double>(), "socket"_a, "rate"_a, "stall_s"_a)
        .def("is_open", [](const Socket& of) { return of.state() == Socket::State::open; })
        .def("stalled", [](const Socket& of) { return of.state() == Socket::State::stalled; });
    py::class_<io::Mishaps>(module, "Mishaps")
        .def_readonly("overflows", &io::Mishaps::overflows)
        .def_readonly("dropped_samples", &io::Mishaps::dropped_samples)
        .def_readonly("lost_bytes", &io::Mishaps::lost_bytes);
    py::class_<io::SampleQueue, Queue>(module, "SampleQueue")
        .def(py::init())
        .def("set_stream", &io::SampleQueue::set_stream, "rate"_a, "latency_s"_a, "silent_losses"_a)
        .def("skip", &io::SampleQueue::skip, "seconds"_a, "overflow"_a)
        .def("push", &push, "raw"_a, "format"_a)
        .def("lend", &io::SampleQueue::lend, "socket"_a)
        .def("await_news", &io::SampleQueue::await_news, "levels_s"_a, without_gil())
        .def("take_levels", &io::SampleQueue::take_levels, "seconds"_a)
        .def("blind_levels", &io::SampleQueue::blind_levels, "seconds"_a)
        .def("mishaps", &io::SampleQueue::mishaps)
        .def("set_closed", &io::SampleQueue::set_closed, "closed"_a);
}

// In a submodule, since they are parts of the package `radios` and not for users.
const Binder binder([](py::module_& parent) {
    auto module = parent.def_submodule("_radios");
    bind_clock(module);
    bind_meter(module);
    bind_queue(module);
    py::class_<queue_source, gr::sync_block, gr::block, gr::basic_block,
               std::shared_ptr<queue_source>>(module, "queue_source")
        .def(py::init<Queue, int, const std::string&, queue_source::hook, queue_source::hook>(),
             "queue"_a, "antennas"_a, "format"_a, "on_start"_a, "on_stop"_a);
    py::class_<frame_sink, gr::block, gr::basic_block, std::shared_ptr<frame_sink>>(module,
                                                                                    "frame_sink")
        .def(py::init<int, double, int, int, int>(), "socket"_a, "rate"_a, "antennas"_a,
             "sample_bytes"_a, "batch"_a);
});

} // namespace
