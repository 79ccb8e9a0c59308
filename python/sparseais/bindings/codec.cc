// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

#include "blocks/burst_pdu.h"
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
        .def(py::init([](const py::bytes& stored) { return new Dictionary(from_python(stored)); }),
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

void bind_code(py::module_& module)
{
    using Number = std::optional<double>;
    py::class_<Code>(module, "Code", "A burst as bytes, with what one searches by beside them.")
        .def(py::init([](const py::bytes& data, const std::optional<Held>& dictionary, char channel,
                         double toa_s, double unix_time, std::optional<std::int64_t> mmsi,
                         Number bearing, Number sigma, std::optional<std::string> check) {
                 if (channel != 'A' && channel != 'B')
                     throw std::invalid_argument("a code's channel is A or B");
                 return Code{from_python(data),
                             dictionary.value_or(nullptr),
                             channel,
                             toa_s,
                             unix_time,
                             mmsi,
                             {bearing, sigma, std::move(check)}};
             }),
             "data"_a, "dictionary"_a = py::none(), "channel"_a = 'A', "toa_s"_a = 0.0,
             "unix_time"_a = 0.0, "mmsi"_a = py::none(), "bearing_deg"_a = py::none(),
             "bearing_sigma_deg"_a = py::none(), "position_check"_a = py::none())
        .def_property_readonly("data", [](const Code& self) { return to_python(self.data); })
        .def_property_readonly(
            "dictionary",
            [](const Code& self) { return std::const_pointer_cast<Dictionary>(self.dictionary); })
        .def_property_readonly(
            "labels",
            [](const Code& self) {
                return py::make_tuple(self.channel, self.toa_s, self.unix_time, self.mmsi,
                                      self.notes.bearing_deg, self.notes.bearing_sigma_deg,
                                      self.notes.position_check);
            },
            "The constructor's arguments from `channel` on.")
        .def_property_readonly(
            "mode", [](const Code& self) { return mode_names[int(codec::mode_of(self))]; })
        .def("burst", &codec::decode, "samples"_a = true)
        .def(
            "burst_pdu",
            [](const Code& self, bool samples) {
                return codec::with_notes(to_pdu(codec::decode(self, samples)), self.notes);
            },
            "samples"_a = true, "The burst as a PDU, with the locator's keys.")
        .def("to_pdu", &codec::code_to_pdu)
        .def_static("from_pdu",
                    [](const pmt::pmt_t& pdu) { return codec::code_from_pdu(present(pdu)); });
}

const Binder binder([](py::module_& module) {
    bind_dictionary(module);
    bind_code(module);
    module.attr("_burst_layout") =
        py::make_tuple(ais::samples_per_bit, ais::lead_bits, ais::tail_bits, ais::channel_hz('A'),
                       ais::channel_hz('B'));
    module.def("encode_burst",
               [](const ais::Burst& burst, const std::string& mode, const Held& dictionary) {
                   return codec::encode(burst, mode_named(mode), dictionary);
               });
    module.def("encode_pdu", [](const pmt::pmt_t& pdu, const std::string& mode,
                                const std::optional<Held>& dictionary) {
        Code code =
            codec::encode(from_pdu(present(pdu)), mode_named(mode), dictionary.value_or(nullptr));
        code.notes = codec::read_notes(pdu);
        return code;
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
