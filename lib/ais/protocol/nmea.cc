// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/nmea.h"

#include "ais/protocol/frame.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <stdexcept>

namespace gr::sparseais::ais {
namespace {

/// What is left of a sentence's 82 characters.
constexpr std::size_t fragment_chars = 60;
constexpr std::size_t longest_station = 15;
constexpr double last_unix_time = 1e12;

std::string checksum(std::string_view body)
{
    constexpr char hex[] = "0123456789ABCDEF";
    unsigned char sum = 0;
    for (const char c : body)
        sum ^= c;
    return {hex[sum >> 4], hex[sum & 15]};
}

std::string armour(const Payload& payload)
{
    std::string text((8 * payload.size() + 5) / 6, '0');
    for (std::size_t k = 0; k < text.size(); ++k) {
        const int code = field(payload, 6 * k, 6);
        text[k] = code + (code < 40 ? 48 : 56);
    }
    return text;
}

Payload unarmour(std::string_view text, int fill)
{
    const int bits = 6 * static_cast<int>(text.size()) - fill;
    if (bits <= 8 * (min_payload_bytes - 1) || bits > 8 * max_payload_bytes)
        throw std::invalid_argument("no AIS message has " + std::to_string(bits) + " bits");
    Payload payload((bits + 7) / 8);
    for (int at = 0; at < bits; ++at) {
        const char c = text[at / 6];
        if (c < '0' || c > 'w' || (c > 'W' && c < '`'))
            throw std::invalid_argument("the payload has a character that AIS does not use");
        const int code = c - (c < '`' ? 48 : 56);
        payload[at / 8] |= (code >> (5 - at % 6) & 1) << (7 - at % 8);
    }
    return payload;
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        parts.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

int digit(std::string_view text, char low, char high, const std::string& name)
{
    if (text.size() != 1 || text[0] < low || text[0] > high)
        throw std::invalid_argument("the " + name + " must be " + low + " to " + high);
    return text[0] - '0';
}

struct Fragment {
    int count, number, fill;
    std::string_view sequence_id, text;
    char channel;
};

std::optional<Fragment> parse_fragment(std::string_view line)
{
    const std::size_t start = line.find('!');
    if (start == line.npos || line[line.find_first_not_of(" \t")] == '#')
        return std::nullopt;
    line.remove_prefix(start + 1);
    if (line.size() < 5 || (line.substr(2, 3) != "VDM" && line.substr(2, 3) != "VDO"))
        return std::nullopt;
    const std::string_view body = line.substr(0, line.find('*'));
    if (line.size() < body.size() + 3)
        throw std::invalid_argument("the sentence is cut off before its checksum");
    const std::string sum = checksum(body);
    if (!std::equal(sum.begin(), sum.end(), line.begin() + body.size() + 1,
                    [](char right, unsigned char given) { return right == std::toupper(given); }))
        throw std::invalid_argument("the checksum should be " + sum);
    const auto fields = split(body, ',');
    if (fields.size() != 7)
        throw std::invalid_argument("an AIVDM sentence has 7 fields");
    const std::string_view name = fields[4];
    return Fragment{digit(fields[1], '1', '9', "count of fragments"),
                    digit(fields[2], '1', fields[1][0], "fragment number"),
                    digit(fields[6], '0', '5', "count of fill bits"),
                    fields[3],
                    fields[5],
                    name == "A" || name == "1"   ? 'A'
                    : name == "B" || name == "2" ? 'B'
                                                 : '\0'};
}

} // namespace

NmeaWriter::NmeaWriter(std::string station) : station_(std::move(station))
{
    const auto allowed = [](unsigned char c) {
        return (c < 128 && std::isalnum(c)) || c == '-' || c == '_' || c == '.';
    };
    if (station_.size() > longest_station ||
        !std::all_of(station_.begin(), station_.end(), allowed))
        throw std::invalid_argument(
            "a station's name in a tag block is at most 15 letters, digits, '-', '_' or '.'");
}

std::vector<std::string> NmeaWriter::sentences(const Payload& payload, char channel,
                                               double unix_time)
{
    if (payload.empty() || payload.size() > max_payload_bytes)
        throw std::invalid_argument("a payload has 1 to 133 bytes");
    if (channel != 'A' && channel != 'B')
        throw std::invalid_argument("the channel is A or B");

    // Signal K misreads a source that comes last.
    std::string tags = station_.empty() ? "" : "s:" + station_;
    if (unix_time > 0 && unix_time < last_unix_time)
        tags += (tags.empty() ? "c:" : ",c:") + std::to_string(static_cast<long long>(unix_time));
    if (!tags.empty())
        tags = '\\' + tags + '*' + checksum(tags) + '\\';

    const std::string text = armour(payload);
    const std::size_t count = (text.size() + fragment_chars - 1) / fragment_chars;
    std::string sequence_id;
    if (count > 1) {
        sequence_id = std::to_string(sequence_id_);
        sequence_id_ = (sequence_id_ + 1) % 10;
    }
    std::vector<std::string> lines;
    for (std::size_t k = 0; k < count; ++k) {
        const std::size_t fill = k + 1 == count ? 6 * text.size() - 8 * payload.size() : 0;
        const std::string body = "AIVDM," + std::to_string(count) + ',' + std::to_string(k + 1) +
                                 ',' + sequence_id + ',' + channel + ',' +
                                 text.substr(k * fragment_chars, fragment_chars) + ',' +
                                 std::to_string(fill);
        lines.push_back(tags + '!' + body + '*' + checksum(body));
    }
    return lines;
}

std::vector<NmeaMessage> read_nmea(std::string_view text, std::vector<std::string>* faults)
{
    const auto report = [faults](std::size_t line, const std::string& fault) {
        const std::string message = "line " + std::to_string(line) + ": " + fault;
        if (!faults)
            throw std::invalid_argument(message);
        faults->push_back(message);
    };
    struct Partial {
        std::size_t line;
        int count, fragments;
        std::string text;
    };
    using Key = std::pair<char, std::string_view>;
    std::map<Key, Partial> partials;
    const std::string unfinished = "the message lacks a later fragment";

    std::vector<NmeaMessage> messages;
    std::size_t number = 0;
    const char line_end = text.find('\n') == text.npos ? '\r' : '\n';
    for (const auto line : split(text, line_end)) {
        ++number;
        std::optional<Partial> abandoned;
        std::string fault;
        try {
            const auto fragment = parse_fragment(line);
            if (!fragment)
                continue;
            // A single sentence may stand between the fragments of another message.
            const Key key{fragment->channel, fragment->count > 1 ? fragment->sequence_id : "*"};
            Partial partial{number, fragment->count, 0, ""};
            if (auto earlier = partials.extract(key)) {
                if (fragment->number == 1)
                    abandoned = earlier.mapped();
                else
                    partial = earlier.mapped();
            }
            if (fragment->number != ++partial.fragments || fragment->count != partial.count)
                throw std::invalid_argument("the message lacks an earlier fragment");
            partial.text += fragment->text;
            if (partial.fragments < partial.count)
                partials.emplace(key, partial);
            else
                messages.push_back({unarmour(partial.text, fragment->fill), fragment->channel});
        } catch (const std::invalid_argument& error) {
            fault = error.what();
        }
        if (abandoned)
            report(abandoned->line, unfinished);
        if (!fault.empty())
            report(number, fault);
    }
    for (const auto& [key, partial] : partials)
        report(partial.line, unfinished);
    return messages;
}

} // namespace gr::sparseais::ais
