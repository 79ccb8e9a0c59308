// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/ship_memory.h"
#include "binder.h"

#include <pybind11/stl.h>

using namespace gr::sparseais::ais;
using namespace gr::sparseais::ais::memory;
using namespace py::literals;

namespace {

using Slotted = std::tuple<std::string, char, Tick>;

std::pair<std::vector<std::optional<double>>, HabitTable>
surprises(const std::vector<Slotted>& messages, const std::optional<HabitTable>& given)
{
    const HabitTable& table = given ? *given : fitted_habits();
    HabitTable tally{};
    ShipMemory memory(table, &tally);
    MessageModel model(table);
    MessagePrior prior;
    std::vector<std::optional<double>> bits;
    for (const auto& [bytes, channel, slot] : messages) {
        Burst burst = bare_message({bytes.begin(), bytes.end()}, channel);
        burst.toa_s = slot / slots_per_s;
        const Form form = Form::of(burst.payload);
        const Ship* ship = memory.find(sender_of(burst.payload));
        bits.emplace_back();
        if (ship && ship->has_sent(form)) {
            model.predict(*ship, memory.occasion(*ship, burst.toa_s, channel), form, prior);
            bits.back() = -prior.log_probability(burst.payload) / std::log(2);
        }
        memory.learn(burst);
    }
    return {bits, tally};
}

} // namespace

static Binder memory_names([](py::module_& module) {
    module.def("_surprises", &surprises, "messages"_a, "table"_a = py::none(),
               "For (payload, channel, slot) in order: the bits of news in each message that could "
               "be predicted, and the credit that each guess earned. For benchmarks/habits.py.");
});
