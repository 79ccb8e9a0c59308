// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/frame.h"
#include "ais/protocol/gmsk.h"
#include "binder.h"
#include "blocks/burst_pdu.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

using namespace gr::sparseais;
using namespace gr::sparseais::ais;
using namespace py::literals;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
Array<T> to_array(const std::vector<T>& values)
{
    return Array<T>(values.size(), values.data());
}

template <class T>
std::vector<T> to_vector(const Array<T>& values)
{
    return {values.data(), values.data() + values.size()};
}

Payload to_payload(const py::bytes& bytes)
{
    const std::string text = bytes;
    if (text.size() > max_payload_bytes)
        throw py::value_error("a payload has at most 133 bytes");
    return {text.begin(), text.end()};
}

char checked_channel(char letter)
{
    if (!is_channel(letter))
        throw py::value_error("a burst's channel is A, B, C or D");
    return letter;
}

Symbols to_symbols(const Array<double>& levels)
{
    Symbols symbols;
    for (const double level : to_vector(levels)) {
        if (level != 1 && level != -1)
            throw py::value_error("symbols are +1 or -1");
        symbols.push_back(level);
    }
    return symbols;
}

/// Python has None where C++ has a negative number.
template <class Number>
auto if_known(Number Burst::*member)
{
    return [member](const Burst& burst) {
        return burst.*member < 0 ? std::nullopt : std::optional(burst.*member);
    };
}

template <class Number>
auto or_unknown(Number Burst::*member)
{
    return
        [member](Burst& burst, std::optional<Number> value) { burst.*member = value.value_or(-1); };
}

void bind_burst(py::module_& module)
{
    py::class_<Burst>(module, "Burst", "One transmission as it was heard. Its arrays are copies.")
        .def(py::init())
        .def(py::init<const Burst&>())
        .def_property(
            "channel", [](const Burst& burst) { return burst.channel; },
            [](Burst& burst, char channel) { burst.channel = checked_channel(channel); })
        .def_readwrite("toa_s", &Burst::toa_s)
        .def_readwrite("toa_sigma_s", &Burst::toa_sigma_s)
        .def_property("unix_time", &Burst::unix_time, &Burst::set_unix_time)
        .def_readwrite("unix_ns", &Burst::unix_ns)
        .def_readwrite("clock_sigma_s", &Burst::clock_sigma_s)
        .def_readwrite("station", &Burst::station)
        .def_readwrite("level_dbfs", &Burst::level_dbfs)
        .def_readwrite("aided", &Burst::aided)
        .def_property("sample", if_known(&Burst::sample), or_unknown(&Burst::sample))
        .def_property("slot", if_known(&Burst::slot), or_unknown(&Burst::slot))
        .def_readwrite("freq_offset_hz", &Burst::freq_offset_hz)
        .def_readwrite("snr_db", &Burst::snr_db)
        .def_readwrite("noise_power", &Burst::noise_power)
        .def_readwrite("h", &Burst::h)
        .def_readwrite("bt", &Burst::bt)
        .def_readwrite("collided", &Burst::collided)
        .def_readwrite("response_variance", &Burst::response_variance)
        .def_property(
            "antennas", [](const Burst& burst) { return burst.antennas; },
            [](Burst& burst, int antennas) {
                if (antennas < 1 || burst.samples.size() % antennas)
                    throw py::value_error("a burst's samples must divide among its antennas");
                burst.antennas = antennas;
            })
        .def_property(
            "samples",
            [](const Burst& burst) {
                py::array samples = to_array(burst.samples);
                if (burst.antennas == 1)
                    return samples;
                return samples.reshape({burst.antennas, static_cast<int>(burst.length())});
            },
            [](Burst& burst, const Array<Complex>& samples) {
                if (samples.ndim() < 1 || samples.ndim() > 2 ||
                    (samples.ndim() == 2 && samples.shape(0) < 1))
                    throw py::value_error("samples are a vector, or antennas by samples");
                burst.antennas = samples.ndim() == 2 ? samples.shape(0) : 1;
                burst.samples = to_vector(samples);
            },
            "A vector for one antenna, else antennas by samples. Setting it sets `antennas`.")
        .def_property(
            "payload",
            [](const Burst& burst) {
                return py::bytes(std::string(burst.payload.begin(), burst.payload.end()));
            },
            [](Burst& burst, const py::bytes& payload) { burst.payload = to_payload(payload); })
        .def_property(
            "symbols", [](const Burst& burst) { return to_array(burst.symbols); },
            [](Burst& burst, const Array<double>& levels) { burst.symbols = to_symbols(levels); })
        .def_property(
            "response", [](const Burst& burst) { return to_array(burst.response); },
            [](Burst& burst, const Array<Complex>& gains) { burst.response = to_vector(gains); })
        .def_property_readonly("crc_ok", &Burst::crc_ok)
        .def_property_readonly("mmsi",
                               [](const Burst& burst) {
                                   return burst.crc_ok() ? std::optional(mmsi(burst.payload))
                                                         : std::nullopt;
                               })
        .def_property_readonly_static("sample_rate", [](py::object) { return burst_rate; })
        .def("delay", &Burst::delay, "seconds"_a, "Moves `toa_s` and the Unix time.")
        .def_static(
            "from_message",
            [](const py::bytes& payload, char channel) {
                return bare_message(to_payload(payload), checked_channel(channel));
            },
            "payload"_a, "channel"_a = 'A', "A burst without samples or measurements.")
        .def("to_pdu", &to_pdu)
        .def_static("from_pdu", &from_pdu, "pdu"_a.none(false), "with_samples"_a = true)
        .def("__repr__", [](const Burst& burst) {
            return py::str("<Burst on {} at {:.6f} s, {:.1f} dB, {}>")
                .format(burst.channel, burst.toa_s, burst.snr_db,
                        burst.crc_ok() ? "MMSI " + std::to_string(mmsi(burst.payload))
                                       : "CRC failed");
        });
}

} // namespace

static Binder burst([](py::module_& module) {
    bind_burst(module);
    py::dict channels;
    for (const Channel& channel : channel_table)
        channels[py::cast(channel.letter)] = channel.hz;
    module.attr("CHANNEL_HZ") = channels;
    module.def(
        "frame_symbols",
        [](const py::bytes& payload, int first_symbol, int first_training_bit) {
            if (std::abs(first_symbol) != 1 || first_training_bit & ~1)
                throw py::value_error("first_symbol is +1 or -1, and first_training_bit 0 or 1");
            return to_array(frame_symbols(to_payload(payload), first_symbol, first_training_bit));
        },
        "payload"_a, "first_symbol"_a = 1, "first_training_bit"_a = 0,
        "The line levels that carry a payload, from the first training bit to the closing flag.");
    module.def(
        "modulate",
        [](const Array<double>& symbols, float h, float bt, float delay_bits) {
            if (!(h > 0 && h <= 2 && bt >= 0.1f && bt <= 10 && std::abs(delay_bits) <= 1))
                throw py::value_error("h is 0 to 2, bt 0.1 to 10, and delay_bits -1 to 1");
            return to_array(modulate(to_symbols(symbols), h, bt, delay_bits));
        },
        "symbols"_a, "h"_a = nominal_h, "bt"_a = nominal_bt, "delay_bits"_a = 0.0f,
        "Unit-power GMSK, laid out like a Burst's samples.");
});
