// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/logs/stamps.h"

#include "ais/protocol/nmea.h"

#include <algorithm>
#include <array>

namespace gr::sparseais::ais {
namespace {

using Text = std::string_view;

// AIS is no older. Clocks that were never set say 1970 or 1980.
constexpr int first_year = 2000, last_year = 2099;
constexpr std::int64_t first_unix_s = 946'684'800, last_unix_s = 4'102'444'799;
constexpr std::size_t longest_station_bytes = 64;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

std::size_t leading_digits(Text text)
{
    return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

std::size_t leading_letters(Text text)
{
    return std::find_if_not(text.begin(), text.end(), is_letter) - text.begin();
}

/// Reads a text from the left. After a mismatch it is no longer `ok`.
struct Scanner {
    Text rest;
    bool ok = true;

    bool skip(Text any_of)
    {
        const bool found = !rest.empty() && any_of.find(rest[0]) != Text::npos;
        rest.remove_prefix(found);
        return found;
    }

    std::int64_t number(std::size_t least_digits, std::size_t most_digits)
    {
        const std::size_t digits = std::min(leading_digits(rest), most_digits);
        ok &= digits >= least_digits;
        std::int64_t value = 0;
        for (const char c : rest.substr(0, digits))
            value = 10 * value + (c - '0');
        rest.remove_prefix(digits);
        return value;
    }

    /// As in 00,25+01:00 and 00,250 CET. Any other comma starts the next field.
    bool at_decimal_comma() const
    {
        const std::size_t digits = rest.substr(0, 1) == "," ? leading_digits(rest.substr(1)) : 0;
        return digits && digits <= 9 && rest.substr(1 + digits, 1).find_first_of("+-Z ]") == 0;
    }

    /// The decimals of a second, if there are any.
    std::int64_t fraction_ns()
    {
        std::int64_t value = 0;
        if (skip(at_decimal_comma() ? "," : "."))
            for (std::int64_t unit = ns_per_s / 10; leading_digits(rest); unit /= 10)
                value += unit * number(1, 1);
        return value;
    }
};

struct Moment {
    std::int64_t year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, ns = 0;

    /// 0 if there is no such moment.
    std::int64_t unix_ns() const
    {
        constexpr int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
        if (year < first_year || year > last_year || month < 1 || month > 12 || day < 1 ||
            day > 31 || hour > 23 || minute > 59 || second > 60)
            return 0;
        const std::int64_t leap_days = (year - 1968 - (month <= 2)) / 4;
        const std::int64_t days =
            365 * (year - 1970) + leap_days + days_before[month - 1] + day - 1;
        return (((days * 24 + hour) * 60 + minute) * 60 + second) * ns_per_s + ns;
    }

    /// 12:00:01.5 or 120001.5
    void read_time_of_day(Scanner& in)
    {
        hour = in.number(1, 2);
        in.skip(":");
        minute = in.number(2, 2);
        in.skip(":");
        second = in.number(2, 2);
        ns = in.fraction_ns();
    }
};

/// In seconds, or in thousandths, millionths or billionths of them, as the count of digits shows.
std::int64_t unix_time(Text text)
{
    const std::size_t digits = leading_digits(text);
    if (digits != 10 && digits != 13 && digits != 16 && digits != 19)
        return 0;
    Scanner in{text};
    const std::int64_t seconds = in.number(10, 10);
    std::int64_t ns = digits == 10 ? in.fraction_ns() : in.number(3, 9);
    for (std::size_t k = digits; digits > 10 && k < 19; ++k)
        ns *= 10;
    return seconds >= first_unix_s && seconds <= last_unix_s ? seconds * ns_per_s + ns : 0;
}

/// Nothing for a name such as CST or IST, which several zones share.
std::optional<std::int64_t> zone_offset_s(Scanner in)
{
    constexpr std::pair<Text, int> hours_by_name[] = {{"WET", 0},  {"WEST", 1}, {"CET", 1},
                                                      {"CEST", 2}, {"EET", 2},  {"EEST", 3}};
    const Text name = in.rest.substr(0, in.rest.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    for (const auto& [known, hours] : hours_by_name)
        if (name == known)
            return hours * 3600;
    const bool from_utc = name == "GMT" || name == "UTC";
    if (from_utc)
        in.rest.remove_prefix(name.size());
    else if ((name.size() == 3 || name.size() == 4) && name.back() == 'T')
        return std::nullopt;
    const int sign = in.skip("+") ? 1 : in.skip("-") ? -1 : 0;
    const std::int64_t hours = in.number(from_utc ? 1 : 2, 2);
    in.skip(":");
    const std::int64_t minutes = in.number(0, 2);
    return in.ok && hours <= 14 && minutes < 60 ? sign * (hours * 60 + minutes) * 60 : 0;
}

/// 1 for "Jan" or "January". 0 if there is no month's name, and then nothing is read.
std::int64_t month_by_name(Scanner& in)
{
    constexpr Text names = "janfebmaraprmayjunjulaugsepoctnovdec";
    for (std::size_t month = 0; month < 12 && in.rest.size() >= 3; ++month)
        if (std::equal(in.rest.begin(), in.rest.begin() + 3, names.begin() + 3 * month,
                       [](char given, char lower) { return (given | 32) == lower; })) {
            in.rest.remove_prefix(leading_letters(in.rest));
            return month + 1;
        }
    return 0;
}

/// 2024-01-31T12:00:00.5+01:00 and its relatives, 20240131120000, and a time after 31.01.2024 or
/// 31 Jan 2024.
std::int64_t calendar_time(Text text, Text& ambiguous)
{
    Scanner in{text};
    Moment moment;
    if (const std::size_t digits = leading_digits(text); digits <= 2) {
        moment.day = in.number(1, 2);
        const bool dotted = in.skip(".");
        in.skip(" -/");
        moment.month = dotted && leading_digits(in.rest) ? in.number(1, 2) : month_by_name(in);
        in.skip(". -/");
        moment.year = in.number(4, 4);
    } else if (digits == 4 || digits == 8 || digits == 14) {
        moment.year = in.number(4, 4);
        in.skip("-/.");
        moment.month = in.number(1, 2);
        in.skip("-/.");
        moment.day = in.number(1, 2);
    }
    while (in.skip("T _,;\t")) {
    }
    moment.read_time_of_day(in);
    in.skip(" ");
    const Text half = in.rest.substr(0, leading_letters(in.rest));
    if (const bool late = half == "PM" || half == "pm"; late || half == "AM" || half == "am") {
        moment.hour = moment.hour % 12 + (late ? 12 : 0);
        in.rest.remove_prefix(half.size());
        in.skip(" ");
    }
    const std::int64_t local = in.ok ? moment.unix_ns() : 0;
    const auto offset_s = local ? zone_offset_s(in) : 0;
    if (!offset_s)
        ambiguous = text.substr(0, text.size() - in.rest.size() + in.rest.find('T', 2) + 1);
    return local && offset_s ? local - *offset_s * ns_per_s : 0;
}

/// The length of a date such as 01/02/2024 or 01-02-24 at the start of the text, or 0.
std::size_t ambiguous_date(Text text)
{
    Scanner in{text};
    for (int part = 0; part < 2; ++part) {
        in.number(1, 2);
        in.ok &= in.skip("/-");
    }
    in.number(2, 4);
    return in.ok ? text.size() - in.rest.size() : 0;
}

/// The first time that stands as a word of its own. One that follows a letter is some other field.
void find_time(Text text, Stamp& stamp)
{
    for (std::size_t at = 0; at < text.size() && !stamp.unix_ns; ++at) {
        const char before = at ? text[at - 1] : ' ';
        if (!is_digit(text[at]) || is_digit(before) || is_letter(before) || before == '.')
            continue;
        const Text word = text.substr(at);
        if (const std::size_t length = ambiguous_date(word))
            stamp.ambiguous_date = word.substr(0, length);
        else if (!(stamp.unix_ns = unix_time(word)))
            stamp.unix_ns = calendar_time(word, stamp.ambiguous_date);
    }
}

/// Takes the text up to the next comma off the front.
Text next_field(Text& text)
{
    const Text field = text.substr(0, text.find(','));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
}

void read_tag_block(Text block, Stamp& stamp)
{
    Text tags = block.substr(0, block.find('*'));
    if (tags.size() < block.size() && !checksum_holds(tags, block.substr(tags.size() + 1)))
        return;
    while (!tags.empty()) {
        const Text tag = next_field(tags), key = tag.substr(0, 2), value = tag.substr(key.size());
        if (key == "c:")
            stamp.unix_ns = unix_time(value);
        else if (key == "s:")
            stamp.station = value;
        else if (key == "g:")
            stamp.group = value.substr(value.rfind('-') + 1);
    }
}

/// The value of a key such as `"station":`, without quotes, or nothing.
Text json_value(Text before, Text after, Text key)
{
    for (Text text : {before, after})
        if (const std::size_t at = text.find(key); at != Text::npos) {
            Scanner in{text.substr(at + key.size())};
            in.skip(" ");
            return in.skip("\"") ? in.rest.substr(0, in.rest.find('"'))
                                 : in.rest.substr(0, in.rest.find_first_of(",}"));
        }
    return {};
}

/// Our own lines and AIS-catcher's. Their other numbers are no times.
Stamp read_json_stamp(Text before, Text after)
{
    Stamp stamp;
    for (Text key : {"\"unix_ns\":", "\"unix_time\":", "\"rxuxtime\":", "\"rxtime\":"})
        find_time(json_value(before, after, key), stamp);
    // A name with escapes would need a JSON parser, and is not worth one.
    if (const Text name = json_value(before, after, "\"station\":");
        name.find('\\') == Text::npos && name != "null")
        stamp.station = name;
    return stamp;
}

Stamp read_plain_stamp(Text before, Text after)
{
    Stamp stamp;
    const std::size_t tags = std::min(before.find('\\'), before.size());
    for (Text blocks = before.substr(tags); blocks.size() > 1;) {
        const Text block = blocks.substr(1, blocks.find('\\', 1) - 1);
        read_tag_block(block, stamp);
        blocks.remove_prefix(block.size() + 1);
    }
    find_time(before.substr(0, tags), stamp);
    find_time(after, stamp);
    // The Coast Guard's fields name the receiver with an r, or with a b if it is a base station.
    if (stamp.station.empty() && after.substr(0, 1) == ",")
        while (!after.empty())
            if (const Text field = next_field(after);
                field.size() > 1 && (field[0] == 'r' || field[0] == 'b'))
                stamp.station = field;
    return stamp;
}

} // namespace

Stamp read_stamp(Text before, Text after)
{
    Stamp stamp = before.substr(0, 1) == "{" ? read_json_stamp(before, after)
                                             : read_plain_stamp(before, after);
    if (stamp.station.size() > longest_station_bytes)
        stamp.station = {};
    return stamp;
}

std::int64_t time_in_gps_sentence(Text line)
{
    line.remove_prefix(std::min(line.find('$'), line.size()));
    const std::size_t star = line.find('*');
    if (line.size() < 7 ||
        (star != Text::npos && !checksum_holds(line.substr(1, star - 1), line.substr(star + 1))))
        return 0;
    std::array<Text, 10> fields;
    Text body = line.substr(0, star);
    for (Text& field : fields)
        field = next_field(body);

    Moment moment;
    Scanner in;
    const auto number = [&](int field) {
        in.rest = fields[field];
        return in.number(1, 4);
    };
    const Text kind = fields[0].size() == 6 ? fields[0].substr(3) : "";
    if (fields[0] == "$PGHP" && fields[1] == "1") {
        moment = {number(2), number(3), number(4), number(5), number(6), number(7)};
        moment.ns = number(8) * 1'000'000;
        return in.ok ? moment.unix_ns() : 0;
    } else if (kind == "RMC" && fields[2] == "A") {
        in.rest = fields[9];
        moment.day = in.number(2, 2);
        moment.month = in.number(2, 2);
        moment.year = first_year + in.number(2, 2);
    } else if (kind == "ZDA") {
        moment = {number(4), number(3), number(2)};
    }
    in.rest = fields[1];
    moment.read_time_of_day(in);
    return in.ok ? moment.unix_ns() : 0;
}

std::int64_t time_in_base_report(const MessageBytes& message)
{
    constexpr int base_report = 4;
    if (message[0] >> 2 != base_report)
        return 0;
    bool whole = true;
    const auto number = [&](FieldName name) {
        const auto value = available(message, name);
        whole &= value.has_value();
        return value.value_or(0);
    };
    const Moment moment{number(FieldName::year),   number(FieldName::month),
                        number(FieldName::day),    number(FieldName::hour),
                        number(FieldName::minute), number(FieldName::second)};
    return whole ? moment.unix_ns() : 0;
}

} // namespace gr::sparseais::ais
