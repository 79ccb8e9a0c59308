// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/audio_receiver.h>

#include "binder.h"

using namespace gr::sparseais;
using namespace py::literals;

static Binder audio_names([](py::module_& module) {
    py::class_<audio_receiver, gr::block, gr::basic_block, audio_receiver::sptr>(
        module, "audio_receiver",
        "Decodes FM discriminator audio: a float stream per channel in, burst PDUs out.")
        .def(py::init(&audio_receiver::make), "sample_rate"_a, "channels"_a = "A",
             "memory"_a = true)
        .def("channels", &audio_receiver::channels)
        .def("set_station", &audio_receiver::set_station, "name"_a)
        .def("keep_memory_in", &audio_receiver::keep_memory_in, "path"_a)
        .def("status", &audio_receiver::status);
});
