// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/nmea.h"

#include "ais/protocol/channels.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace gr::sparseais::ais {
namespace {

/// With its line end.
constexpr std::size_t sentence_chars = 82;
/// What is left of them.
constexpr std::size_t fragment_chars = 60;
constexpr std::size_t longest_station = 15;
constexpr double last_unix_time = 1e12;

std::string armour(const Payload& payload, std::size_t bits)
{
    std::string text((bits + 5) / 6, '0');
    for (std::size_t k = 0; k < text.size(); ++k) {
        const std::size_t byte = 6 * k / 8;
        const unsigned pair =
            payload[byte] << 8 | (byte + 1 < payload.size() ? payload[byte + 1] : 0);
        const int code = pair >> (10 - 6 * k % 8) & 63;
        text[k] = code + (code < 40 ? 48 : 56);
    }
    return text;
}

} // namespace

std::string checksum(std::string_view body)
{
    constexpr char hex[] = "0123456789ABCDEF";
    unsigned char sum = 0;
    for (const char c : body)
        sum ^= c;
    return {hex[sum >> 4], hex[sum & 15]};
}

bool checksum_holds(std::string_view body, std::string_view given)
{
    const std::string sum = checksum(body);
    return given.size() >= 2 &&
           std::equal(sum.begin(), sum.end(), given.begin(),
                      [](char right, unsigned char digit) { return right == std::toupper(digit); });
}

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
                                               double unix_time, NmeaForm form)
{
    if (payload.empty() || payload.size() > max_payload_bytes)
        throw std::invalid_argument("a payload has 1 to 133 bytes");
    if (channel && !is_channel(channel))
        throw std::invalid_argument("the channel is A, B, C or D");
    if (form.spare_bits < 0 || form.spare_bits > 7)
        throw std::invalid_argument("a payload has 0 to 7 spare bits");

    // Signal K misreads a source that comes last.
    std::string tags = station_.empty() ? "" : "s:" + station_;
    if (unix_time > 0 && unix_time < last_unix_time)
        tags += (tags.empty() ? "c:" : ",c:") + std::to_string(static_cast<long long>(unix_time));
    if (!tags.empty())
        tags = '\\' + tags + '*' + checksum(tags) + '\\';

    const std::size_t bits = 8 * payload.size() - form.spare_bits;
    const std::string text = armour(payload, bits);
    const std::size_t count = (text.size() + fragment_chars - 1) / fragment_chars;
    std::string sequence_id;
    if (count > 1) {
        sequence_id = std::to_string(sequence_id_);
        sequence_id_ = (sequence_id_ + 1) % 10;
    }
    std::vector<std::string> lines(count);
    for (std::size_t k = 0; k < count; ++k) {
        const auto digit = [](std::size_t value) { return static_cast<char>('0' + value); };
        std::string& line = lines[k];
        line.reserve(tags.size() + sentence_chars);
        line.append(tags).append(form.own_ship ? "!AIVDO," : "!AIVDM,");
        line.append({digit(count), ',', digit(k + 1), ','}).append(sequence_id).append(1, ',');
        line.append(channel != 0, channel).append(1, ',');
        line.append(text, k * fragment_chars, fragment_chars);
        line.append({',', digit(k + 1 == count ? 6 * text.size() - bits : 0)});
        const std::string sum = checksum(std::string_view(line).substr(tags.size() + 1));
        line.append(1, '*').append(sum);
    }
    return lines;
}

} // namespace gr::sparseais::ais
