// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "codec/code_pdu.h"
#include "codec/levels.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

using namespace gr::sparseais;
using namespace pybind11::literals;

namespace {

using codec::Code;
using sparse::Dictionary;
using Held = std::shared_ptr<Dictionary>;
using Vectors = py::array_t<ais::Complex, py::array::c_style | py::array::forcecast>;

sparse::Bytes from_python(const py::bytes& bytes)
{
    const std::string_view view = bytes;
    return {view.begin(), view.end()};
}

py::bytes to_python(const sparse::Bytes& bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

const std::vector<std::string> mode_names = {"faithful", "dictionary", "paper"};

codec::Mode mode_named(const std::string& name)
{
    const auto found = std::find(mode_names.begin(), mode_names.end(), name);
    if (found == mode_names.end())
        throw std::invalid_argument("the mode is faithful, dictionary or paper, not " + name);
    return codec::Mode(found - mode_names.begin());
}

const pmt::pmt_t& present(const pmt::pmt_t& pdu)
{
    if (!pdu)
        throw py::type_error("expected a PDU, not None");
    return pdu;
}

void bind_dictionary(py::module_& module)
{
    py::class_<Dictionary, Held>(module, "Dictionary", "Atoms as they are stored.")
        .def(py::init([](const py::bytes& stored) {
                 const auto dictionary = std::make_shared<Dictionary>(from_python(stored));
                 codec::make_known(dictionary);
                 return dictionary;
             }),
             "stored"_a)
        .def_static(
            "of",
            [](const Vectors& atoms) {
                if (atoms.ndim() != 2)
                    throw std::invalid_argument("atoms go in the rows of a matrix");
                return std::make_shared<Dictionary>(Dictionary::store(
                    {atoms.data(), std::size_t(atoms.shape(1)), std::size_t(atoms.shape(0))}));
            },
            "atoms"_a, "Rounds atoms, one in each row, to 8 bits.")
        .def_property_readonly("stored",
                               [](const Dictionary& self) { return to_python(self.stored()); })
        .def_property_readonly("atoms", [](const Dictionary& self) {
            return Vectors({self.atoms().count, self.atoms().length}, self.atoms().data);
        });
}

using Number = std::optional<double>;
using Whole = std::optional<std::int64_t>;
using Text = std::optional<std::string>;

/// Text from the air or a flowgraph need not be UTF-8.
py::object to_python(const std::string& text)
{
    return py::reinterpret_steal<py::object>(
        PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

py::object to_python(const codec::Note& note)
{
    const auto* text = std::get_if<std::string>(&note);
    return text ? to_python(*text) : py::cast(note);
}

py::dict to_python(const codec::Notes& notes)
{
    py::dict dict;
    for (const auto& [name, note] : notes)
        dict[to_python(name)] = to_python(note);
    return dict;
}

/// Removes the note, if it is there with this type.
template <class Value>
py::object take(codec::Notes& notes, const std::string& name)
{
    const auto found = notes.find(name);
    if (found == notes.end() || !std::holds_alternative<Value>(found->second))
        return py::none();
    return to_python(notes.extract(found).mapped());
}

Code make_code(const py::bytes& data, const std::optional<Held>& dictionary,
               const std::string& channel, double toa_s, double unix_time, Whole mmsi,
               Number bearing, Number bearing_sigma, Text check, Whole unix_ns, Number clock_sigma,
               Number toa_sigma, Whole sample, Number level, Whole aided, std::optional<int> slot,
               Text station, Number mirror_bearing, std::optional<codec::Notes> extra)
{
    if (channel.size() > 1 || (channel.size() == 1 && !ais::is_channel(channel[0])))
        throw std::invalid_argument("a code's channel is A, B, C, D or empty");
    ais::Burst clock;
    clock.set_unix_time(unix_time);
    Code code;
    code.data = from_python(data);
    code.dictionary = dictionary.value_or(nullptr);
    code.channel = channel.empty() ? 0 : channel[0];
    code.station = station.value_or("");
    code.toa_s = toa_s;
    code.toa_sigma_s = toa_sigma.value_or(ais::unmeasured);
    code.sample = sample.value_or(-1);
    code.unix_ns = unix_ns.value_or(clock.unix_ns);
    code.clock_sigma_s = clock_sigma.value_or(ais::unmeasured);
    code.slot = slot.value_or(ais::unknown_slot);
    code.level_dbfs = level.value_or(ais::unmeasured);
    code.aided = aided.value_or(0);
    code.mmsi = mmsi;
    code.notes = extra.value_or(codec::Notes());
    const auto note = [&](const char* name, const auto& value) {
        if (value)
            code.notes[name] = *value;
    };
    note("bearing_deg", bearing);
    note("bearing_sigma_deg", bearing_sigma);
    note("position_check", check);
    note("mirror_bearing_deg", mirror_bearing);
    return code;
}

py::tuple labels_of(const Code& code)
{
    const auto measured = [](float value) { return std::isnan(value) ? Number() : value; };
    const auto known = [](std::int64_t value) { return value < 0 ? Whole() : value; };
    ais::Burst clock;
    clock.unix_ns = code.unix_ns;
    codec::Notes rest = code.notes;
    const auto bearing = take<double>(rest, "bearing_deg"),
               bearing_sigma = take<double>(rest, "bearing_sigma_deg"),
               check = take<std::string>(rest, "position_check"),
               mirror_bearing = take<double>(rest, "mirror_bearing_deg");
    return py::make_tuple(
        std::string(code.channel ? 1 : 0, code.channel), code.toa_s, clock.unix_time(), code.mmsi,
        bearing, bearing_sigma, check, code.unix_ns, measured(code.clock_sigma_s),
        measured(code.toa_sigma_s), known(code.sample), measured(code.level_dbfs), int(code.aided),
        known(code.slot), code.station.empty() ? py::none() : to_python(code.station),
        mirror_bearing, rest.empty() ? py::object(py::none()) : to_python(rest));
}

Code code_from_pdu(const pmt::pmt_t& pdu)
{
    try {
        return codec::code_from_pdu(present(pdu));
    } catch (const codec::UnknownDictionary&) {
        py::module_::import("gnuradio.sparseais.sparse.coding").attr("load_shipped")();
        return codec::code_from_pdu(pdu);
    }
}

void bind_code(py::module_& module)
{
    const auto none = py::none();
    py::class_<Code>(module, "Code", "A burst as bytes, with what one searches by beside them.")
        .def(py::init(&make_code), "data"_a, "dictionary"_a = none, "channel"_a = "A",
             "toa_s"_a = 0.0, "unix_time"_a = 0.0, "mmsi"_a = none, "bearing_deg"_a = none,
             "bearing_sigma_deg"_a = none, "position_check"_a = none, "unix_ns"_a = none,
             "clock_sigma_s"_a = none, "toa_sigma_s"_a = none, "sample"_a = none,
             "level_dbfs"_a = none, "aided"_a = none, "slot"_a = none, "station"_a = none,
             "mirror_bearing_deg"_a = none, "extra"_a = none)
        .def_property_readonly("data", [](const Code& self) { return to_python(self.data); })
        .def_property_readonly(
            "dictionary",
            [](const Code& self) { return std::const_pointer_cast<Dictionary>(self.dictionary); })
        .def_property_readonly("labels", &labels_of,
                               "The constructor's arguments from `channel` on.")
        .def_property_readonly("channel",
                               [](const Code& self) {
                                   return self.channel ? std::optional(self.channel) : std::nullopt;
                               })
        .def_readonly("mmsi", &Code::mmsi)
        .def_property_readonly("notes", [](const Code& self) { return to_python(self.notes); })
        .def_readwrite("station", &Code::station)
        .def_readwrite("archive_run", &Code::archive_run)
        .def_property_readonly(
            "mode", [](const Code& self) { return mode_names[int(codec::mode_of(self))]; })
        .def("burst", &codec::decode, "samples"_a = true)
        .def("burst_pdu", &codec::decode_to_pdu, "samples"_a = true,
             "The burst as a PDU, with its notes.")
        .def("to_pdu", &codec::code_to_pdu)
        .def_static("from_pdu", &code_from_pdu);
}

const Binder binder([](py::module_& module) {
    bind_dictionary(module);
    bind_code(module);
    module.attr("_burst_layout") =
        py::make_tuple(ais::samples_per_bit, ais::lead_bits, ais::tail_bits);
    module.def("encode_burst",
               [](const ais::Burst& burst, const std::string& mode, const Held& dictionary) {
                   return codec::encode(burst, mode_named(mode), dictionary);
               });
    module.def("encode_pdu", [](const pmt::pmt_t& pdu, const std::string& mode,
                                const std::optional<Held>& dictionary) {
        return codec::encode_pdu(present(pdu), mode_named(mode), dictionary.value_or(nullptr));
    });
    module.def("training_vectors", [](const ais::Burst& burst, const std::string& mode) {
        const auto vectors = codec::training_vectors(burst, mode_named(mode));
        const auto length = mode == "paper" ? sparse::paper_length : sparse::piece_length;
        return Vectors({vectors.size() / length, length}, vectors.data());
    });
    module.def("bit_levels", [](const ais::Burst& burst) {
        const auto levels = codec::bit_levels(burst.samples);
        return py::array_t<float>(levels.size(), levels.data());
    });
});

} // namespace
