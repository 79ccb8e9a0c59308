// SPDX-License-Identifier: GPL-3.0-or-later
// The fields of message types 1 to 27 (ITU-R M.1371-5, annex 8).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace gr::sparseais::ais {

/// What a field holds. A name can stand more than once in a message, as `spare` often does.
enum class FieldName : std::uint8_t {
    // clang-format off
    type, repeat, mmsi, spare, reserved,
    // Motion. Units are the standard's; types 17, 22, 23 and 27 have coarser ones.
    status, turn, speed, accuracy, lon, lat, course, heading, second, manoeuvre, raim, altitude,
    latency,
    // The communication state, and which form it has.
    state_is_itdma, radio,
    year, month, day, hour, minute, epfd,
    // Identity and voyage.
    ais_version, imo, callsign, name, ship_type, to_bow, to_stern, to_port, to_starboard,
    draught, destination, dte, part, vendor, model, serial,
    // Class B's abilities.
    carrier_sense, display, dsc, band, takes_type_22, assigned,
    // Aids to navigation.
    aid_type, off_position, virtual_aid, name_extension,
    // Addressed and binary messages.
    sequence, addressee, retransmitted, addressed, structured, dac, fid, data, text,
    // Management of the link.
    asked_type, slot_offset, slot_count, slot_timeout, slot_increment, channel, tx_rx, power,
    area, bandwidth, zone_size, station_type, interval, quiet,
    // clang-format on
};

enum class FieldKind : std::uint8_t {
    unsigned_number,
    /// Two's complement.
    signed_number,
    /// Six bits a character, padded with '@' (0).
    text,
    /// Bits that the table does not divide further.
    opaque,
};

struct Field {
    FieldName name;
    /// In bits. `width` is the most: a message of variable length may end in or before the field.
    int offset, width;
    FieldKind kind;
    /// The legal range of a number, apart from `not_available`. Spare bits should be 0.
    std::int32_t least, most;
    std::optional<std::int32_t> not_available;

    bool is_number() const { return kind <= FieldKind::signed_number; }
    bool is_legal(std::int32_t value) const
    {
        return (value >= least && value <= most) || value == not_available;
    }
    int end() const { return offset + width; }
};

/// In order and without gaps, from bit 0 to the end of the longest form.
using Layout = std::vector<Field>;
/// As `Payload`.
using MessageBytes = std::vector<std::uint8_t>;

constexpr int last_message_type = 27;
/// Longitude and latitude count 1/10000 minute, except in the coarser types.
constexpr int units_per_degree = 600'000;

/// `part` counts for type 24 only: 0 is A, and 1 is B. An unknown type or part has only the header.
const Layout& layout_of(int type, int part = 0);
const Layout& layout_of(const MessageBytes& message);

/// The first field of that name, or null.
const Field* find_field(const Layout& layout, FieldName name);

/// A number, with its sign. Bits past the message's end read as 0.
std::int32_t read_field(const MessageBytes& message, const Field& field);
/// Nothing if the message lacks the field, or if its value is out of range or "not available".
std::optional<std::int32_t> available(const MessageBytes& message, FieldName name);
/// Bits past the message's end are dropped.
void write_field(MessageBytes& message, const Field& field, std::int32_t value);

/// Character `index` of a text field, as a field of its own.
Field character_of(const Field& text, int index);

} // namespace gr::sparseais::ais
