// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/frame.h"
#include "ais/protocol/nmea.h"
#include "simulation/simulator.h"
#include "simulation/transmitter.h"
#include "binder.h"

#include <gnuradio/sparseais/gmsk_source.h>
#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

using namespace gr::sparseais;
using namespace py::literals;

namespace {

py::bytes to_bytes(const ais::Payload& payload)
{
    return std::string(payload.begin(), payload.end());
}

ais::Payload to_payload(const py::bytes& bytes)
{
    const std::string text = bytes;
    return {text.begin(), text.end()};
}

/// From a payload, (payload, channel) or (payload, channel, slot).
Scene::Message to_message(const py::handle& item)
{
    if (py::isinstance<py::bytes>(item))
        return {to_payload(item.cast<py::bytes>())};
    const auto parts = item.cast<py::sequence>();
    if (parts.size() < 2 || parts.size() > 3)
        throw py::type_error();
    const auto channel = parts[1].cast<std::string>();
    if (channel.size() > 1 || (channel[0] && !ais::is_channel(channel[0])))
        throw std::invalid_argument("a message's channel must be A, B, C, D or empty");
    Scene::Message message{to_payload(parts[0].cast<py::bytes>()), channel[0]};
    if (parts.size() == 3)
        message.slot = parts[2].cast<std::int64_t>();
    return message;
}

/// Takes NMEA text, or a list of sentences and of what `to_message` takes.
void set_messages(Scene& scene, const py::iterable& given)
{
    scene.messages.clear();
    std::string text;
    const auto take_text = [&] {
        const auto messages = ais::read_nmea(text);
        if (messages.empty() && text.find_first_not_of(" \r\n") != text.npos)
            throw std::invalid_argument("the text in messages holds no AIVDM sentence");
        for (const auto& message : messages)
            scene.messages.push_back({message.payload, message.channel});
        text.clear();
    };
    const bool single = py::isinstance<py::str>(given) || py::isinstance<py::bytes>(given);
    for (const auto item : single ? py::tuple(py::make_tuple(given)) : py::tuple(given)) {
        if (py::isinstance<py::str>(item)) {
            text += item.cast<std::string>() + '\n';
            continue;
        }
        take_text();
        scene.messages.push_back(to_message(item));
    }
    take_text();
}

py::list get_messages(const Scene& scene)
{
    py::list messages;
    for (const auto& [payload, letter, slot] : scene.messages) {
        const std::string channel(letter != 0, letter);
        messages.append(slot ? py::make_tuple(to_bytes(payload), channel, *slot)
                             : py::make_tuple(to_bytes(payload), channel));
    }
    return messages;
}

/// A constructor that takes any writable attribute as a keyword.
template <class Settings>
Settings from_keywords(const py::kwargs& keywords)
{
    const py::object settings = py::cast(Settings());
    for (const auto& [key, value] : keywords) {
        if (!py::hasattr(settings, key))
            throw py::type_error(py::str("unknown setting {!r}").format(key));
        const auto wrong = [key = key, value = value] {
            return py::type_error(py::str("{} cannot be {!r:.80}").format(key, value));
        };
        try {
            py::setattr(settings, key, value);
        } catch (const py::error_already_set& error) {
            if (error.matches(PyExc_TypeError) || error.matches(PyExc_RuntimeError))
                throw wrong();
            throw;
        }
    }
    return settings.cast<Settings>();
}

/// Takes Interferers, or dictionaries of their settings, which is all that GRC can evaluate.
void set_interferers(Scene& scene, const py::sequence& given)
{
    scene.interferers.clear();
    for (const auto item : given)
        scene.interferers.push_back(py::isinstance<py::dict>(item)
                                        ? from_keywords<Interferer>(item.cast<py::kwargs>())
                                        : item.cast<Interferer>());
}

#define FIELD(name) def_readwrite(#name, &Settings::name)

void bind_transmission(py::module_& module)
{
    using Settings = Transmission;
    // clang-format off
    py::class_<Transmission>(module, "Transmission", "One burst on the air.")
        .def(py::init(&from_keywords<Transmission>))
        .def_property("payload",
            [](const Transmission& sent) { return to_bytes(sent.payload); },
            [](Transmission& sent, const py::bytes& bytes) { sent.payload = to_payload(bytes); })
        .def_property_readonly("mmsi",
            [](const Transmission& sent) { return ais::mmsi(sent.payload); })
        .def_property_readonly("symbols", [](const Transmission& sent) {
            const ais::Symbols symbols = ais::line_symbols(sent);
            return py::array_t<std::int8_t>(symbols.size(), symbols.data());
        })
        .FIELD(channel).FIELD(toa_s).FIELD(ebn0_db).FIELD(freq_offset_hz).FIELD(h).FIELD(bt)
        .FIELD(clock_ppm).FIELD(phase_rad).FIELD(polarity).FIELD(first_training_bit)
        .FIELD(bearing_deg).FIELD(range_m).FIELD(claimed_bearing_deg).FIELD(liar).FIELD(collided)
        .FIELD(slot).FIELD(introduction).FIELD(echo).FIELD(echo_delay_us).FIELD(echo_phase_deg);
    // clang-format on
}

void bind_interferer(py::module_& module)
{
    using Settings = Interferer;
    // clang-format off
    py::class_<Interferer>(module, "Interferer", "A carrier, FM voice or a pager in a Scene.")
        .def(py::init(&from_keywords<Interferer>))
        .FIELD(kind).FIELD(ebn0_db).FIELD(channels).FIELD(offset_hz).FIELD(deviation_hz)
        .FIELD(rate_hz).FIELD(on_s).FIELD(off_s);
    // clang-format on
}

void bind_scene(py::module_& module)
{
    using Settings = Scene;
    // clang-format off
    py::class_<Scene>(module, "Scene", "What to simulate. Any attribute can be given as a keyword.")
        .def(py::init(&from_keywords<Scene>))
        .def_property("messages", &get_messages, &set_messages)
        .def_property("interferers",
            [](const Scene& scene) { return scene.interferers; }, &set_interferers)
        .FIELD(sample_rate).FIELD(center_freq).FIELD(seconds).FIELD(seed).FIELD(channels)
        .FIELD(load).FIELD(ships).FIELD(message_types).FIELD(repeat).FIELD(script)
        .FIELD(ebn0_db).FIELD(ebn0_span_db).FIELD(noise)
        .FIELD(h).FIELD(h_spread).FIELD(bt).FIELD(bt_spread).FIELD(carrier_spread_hz)
        .FIELD(clock_spread_ppm).FIELD(tuner_error_hz).FIELD(fading).FIELD(wander_rad)
        .FIELD(collisions).FIELD(collision_depth).FIELD(collision_db).FIELD(collision_offset_bits)
        .FIELD(antennas).FIELD(gain_error_db).FIELD(phase_error_deg)
        .FIELD(latitude).FIELD(longitude).FIELD(sector_deg).FIELD(liars).FIELD(odd_ships)
        .FIELD(schedule).FIELD(slow_fading_db).FIELD(introductions).FIELD(introduction_db)
        .FIELD(rayleigh_hz).FIELD(echo).FIELD(echo_delay_us).FIELD(echo_phase_deg)
        .FIELD(gain_step_db).FIELD(gain_steps_per_s).FIELD(sample_clock_ppm);
    // clang-format on
}

py::tuple read_samples(ais::Simulator& simulator, std::size_t count)
{
    py::array_t<gr_complex> samples({simulator.gains().size(), count});
    std::vector<gr_complex*> rows;
    for (std::size_t k = 0; k < simulator.gains().size(); ++k)
        rows.push_back(samples.mutable_data() + k * count);
    std::vector<Transmission> sent;
    const py::ssize_t written = simulator.read(rows.data(), count, sent);
    return py::make_tuple(samples[py::make_tuple(py::ellipsis(), py::slice(0, written, 1))], sent);
}

Binder simulation([](py::module_& module) {
    bind_transmission(module);
    bind_interferer(module);
    bind_scene(module);
    py::class_<ais::Simulator>(module, "Simulator", "A scene as a stream, to be read in pieces.")
        .def(py::init<const Scene&>(), "scene"_a)
        .def("read", &read_samples, "count"_a,
             "Up to `count` samples, antennas by time, and the transmissions that they start.")
        .def_property_readonly("scene", [](const ais::Simulator& self) { return self.scene(); })
        .def_property_readonly("gains", &ais::Simulator::gains)
        .def_property_readonly("noise_power", &ais::Simulator::noise_power);

    py::class_<gmsk_source, gr::sync_block, gr::block, gr::basic_block, gmsk_source::sptr>(
        module, "gmsk_source",
        "Simulates AIS bursts, one stream per antenna, and publishes each on the port 'sent'. "
        "Takes a Scene, or its keywords.")
        .def(py::init([](const py::args& scene, const py::kwargs& keywords) {
            if (scene.empty())
                return gmsk_source::make(from_keywords<Scene>(keywords));
            if (scene.size() > 1 || !keywords.empty() || !py::isinstance<Scene>(scene[0]))
                throw py::type_error("gmsk_source takes one Scene, or its keywords");
            return gmsk_source::make(scene[0].cast<Scene>());
        }))
        .def("set_ebn0_db", &gmsk_source::set_ebn0_db, "ebn0_db"_a,
             "Raises or lowers every burst that has yet to start. The noise stays as it is.");
});

} // namespace
