// SPDX-License-Identifier: GPL-3.0-or-later
// For benchmarks/oddities.py.
#include "ais/protocol/oddity.h"
#include "binder.h"

using namespace gr::sparseais::ais;

static Binder oddity([](py::module_& module) {
    py::enum_<Oddity>(module, "_Oddity")
        .value("unknown_type", Oddity::unknown_type)
        .value("filled_slot", Oddity::filled_slot)
        .value("other_length", Oddity::other_length)
        .value("identity", Oddity::identity)
        .value("position", Oddity::position)
        .value("course", Oddity::course)
        .value("heading", Oddity::heading)
        .value("date", Oddity::date)
        .value("spare_bits", Oddity::spare_bits)
        .value("other_value", Oddity::other_value)
        .value("text_after_padding", Oddity::text_after_padding)
        .def_property_readonly("rate", &rate_of);

    module.def(
        "_judge",
        [](const std::string& bytes) {
            const MessageBytes payload(bytes.begin(), bytes.end());
            py::list found;
            for (const Finding& finding : findings(payload))
                found.append(py::make_tuple(static_cast<int>(finding.oddity), finding.odd));
            return py::make_tuple(found, message_log_odds(payload), oddity_cost(payload));
        },
        "A payload's findings as (oddity's number, odd), its log odds, and its oddities' cost.");
});
