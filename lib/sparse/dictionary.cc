// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/dictionary.h"

#include <algorithm>
#include <string_view>

namespace gr::sparseais::sparse {
namespace {

using std::size_t;

// The magic is followed by the version, the atoms' length, and their count in two bytes.
constexpr std::string_view magic = "SPARSEAIS DICT\r\n";
constexpr size_t header_size = magic.size() + 4;
constexpr std::uint8_t version = 1;

void check_shape(size_t length, size_t count)
{
    if ((length != piece_length && length != paper_length) || !count || count > max_stored_atoms)
        throw std::invalid_argument("a dictionary has 1 to 16,384 atoms of 16 or 168 entries");
}

size_t checked_length(const Bytes& stored)
{
    if (stored.size() < header_size || !std::equal(magic.begin(), magic.end(), stored.begin()))
        throw std::invalid_argument("this is not a dictionary: `sparseais train` makes one");
    const std::uint8_t* fields = &stored[magic.size()];
    if (fields[0] != version)
        throw std::invalid_argument("this dictionary needs a later release of gr-sparseais");
    const size_t length = fields[1], count = fields[2] | fields[3] << 8;
    check_shape(length, count);
    if (stored.size() != header_size + 2 * length * count)
        throw std::invalid_argument("this dictionary is cut short or damaged");
    return length;
}

Waveform unit_atoms(const Bytes& stored, size_t length)
{
    Waveform atoms((stored.size() - header_size) / 2);
    std::transform(stored.begin() + header_size, stored.end(), reals(atoms.data()),
                   [](std::uint8_t byte) { return static_cast<std::int8_t>(byte); });
    for (size_t first = 0; first < atoms.size(); first += length)
        if (!normalise(reals(&atoms[first]), 2 * length, reals(&atoms[first])))
            throw std::invalid_argument("this dictionary has an atom that is zero");
    return atoms;
}

} // namespace

Dictionary::Dictionary(Bytes stored)
    : stored_(std::move(stored)), length_(checked_length(stored_)),
      atoms_(unit_atoms(stored_, length_)), pursuit_(atoms())
{
}

Bytes Dictionary::store(Columns<Complex> atoms)
{
    check_shape(atoms.length, atoms.count);
    Bytes stored(magic.begin(), magic.end());
    for (const size_t field : {size_t(version), atoms.length, atoms.count % 256, atoms.count / 256})
        stored.push_back(field);
    std::vector<float> unit(2 * atoms.length);
    for (size_t atom = 0; atom < atoms.count; ++atom) {
        normalise(reals(atoms[atom]), unit.size(), unit.data());
        float peak = 1e-3;
        for (const float part : unit)
            peak = std::max(peak, std::abs(part));
        for (const float part : unit)
            stored.push_back(std::lrint(127 * part / peak));
    }
    return stored;
}

int Dictionary::transfer(Coder& coder, int atom) const
{
    const int count = atoms().count;
    int width = 0;
    while (1 << width < count)
        ++width;
    atom = coder.bits(atom, width);
    require_intact(atom < count);
    return atom;
}

} // namespace gr::sparseais::sparse
