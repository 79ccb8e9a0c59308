// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/nmea.h"
#include "binder.h"

#include <pybind11/stl.h>

using namespace gr::sparseais::ais;
using namespace py::literals;

static Binder nmea([](py::module_& module) {
    py::class_<NmeaWriter>(module, "NmeaWriter",
                           "Turns payloads into AIVDM sentences. A station's name goes into a tag "
                           "block.")
        .def(py::init<std::string>(), "station"_a = "")
        .def(
            "sentences",
            [](NmeaWriter& writer, const py::bytes& payload, const std::string& channel,
               double unix_time, bool own_ship, int spare_bits) {
                if (channel.size() > 1)
                    throw py::value_error("the channel is one letter, or empty");
                const std::string bytes = payload;
                return writer.sentences({bytes.begin(), bytes.end()}, channel[0], unix_time,
                                        {own_ship, spare_bits});
            },
            "payload"_a, "channel"_a = "A", "unix_time"_a = 0.0, "own_ship"_a = false,
            "spare_bits"_a = 0, "The sentences of one message, without line ends.");

    module.def(
        "read_nmea",
        [](const std::string& text, std::optional<py::list> faults) {
            std::vector<std::string> found;
            py::list messages;
            for (const auto& [payload, channel] : read_nmea(text, faults ? &found : nullptr))
                messages.append(
                    py::make_tuple(py::bytes(std::string(payload.begin(), payload.end())),
                                   std::string(channel != 0, channel)));
            for (const auto& fault : found)
                faults->append(fault);
            return messages;
        },
        "text"_a, "faults"_a = py::none(),
        "The (payload, channel) of each AIS message in the text. A damaged sentence raises "
        "ValueError, or is described in the list `faults` if one is given.");
});
