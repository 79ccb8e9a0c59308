// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/combining/combiner.h"
#include "binder.h"

#include <pybind11/stl.h>

using namespace gr::sparseais::ais;
using namespace py::literals;

static Binder combining_names([](py::module_& module) {
    using combining::Combiner;
    using Found = std::optional<std::pair<Burst, std::vector<std::size_t>>>;
    py::class_<Combiner>(module, "BurstCombiner",
                         "Decodes several stations' waveforms of a burst together. Their `toa_s` "
                         "are on one clock, and their `freq_offset_hz` on one scale.")
        .def(py::init())
        .def("learn", &Combiner::learn, "burst"_a, "Takes each decoded burst, in order of time.")
        .def(
            "combine",
            [](Combiner& self, const std::vector<Burst>& copies) {
                auto sum = self.combine(copies);
                return sum ? Found({std::move(sum->burst), std::move(sum->parts)}) : Found();
            },
            "copies"_a, "The decoded sum and the indices of the copies in it, or None.");
});
