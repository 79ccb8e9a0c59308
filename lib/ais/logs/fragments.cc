// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/logs/fragments.h"

#include "ais/protocol/channels.h"

#include <algorithm>
#include <stdexcept>

namespace gr::sparseais::ais {
namespace {

using Text = std::string_view;

// Sequence ids come round after ten long messages, or some 200 sentences of real traffic. A
// fragment that waited so long would join a stranger.
constexpr std::uint64_t patience_sentences = 100;
// One that comes before its turn more often lost its first fragment.
constexpr std::uint64_t early_patience_sentences = 16;

int digit(Text text, char low, char high, const char* name)
{
    if (text.size() != 1 || text[0] < low || text[0] > high)
        throw std::invalid_argument(std::string("the ") + name + " must be " + low + " to " + high);
    return text[0] - '0';
}

char channel_named(Text name)
{
    if (name == "1" || name == "2")
        return 'A' + (name[0] - '1');
    return name.size() == 1 && is_channel(name[0]) ? name[0] : '\0';
}

void unarmour(Text text, int fill, LogMessage& message)
{
    const int bits = 6 * static_cast<int>(text.size()) - fill;
    if (bits <= 8 * (min_payload_bytes - 1) || bits > 8 * max_payload_bytes)
        throw std::invalid_argument("no AIS message has " + std::to_string(bits) + " bits");
    Payload& payload = message.payload;
    payload.assign(text.size() * 6 / 8 + 2, 0);
    int at = 0;
    for (const char c : text) {
        if (c < '0' || c > 'w' || (c > 'W' && c < '`'))
            throw std::invalid_argument("the payload has a character that AIS does not use");
        const unsigned placed = (c - (c < '`' ? 48 : 56)) << (10 - at % 8);
        payload[at / 8] |= placed >> 8;
        payload[at / 8 + 1] |= placed & 255;
        at += 6;
    }
    payload.resize((bits + 7) / 8);
    message.form.spare_bits = 8 * payload.size() - bits;
    payload.back() &= 255 << message.form.spare_bits;
}

/// Only one of a message's lines may have a stamp.
void note(const Fragment& fragment, const Stamp& stamp, LogMessage& message)
{
    message.channel = fragment.channel;
    message.form.own_ship = fragment.address.back() == 'O';
    if (!message.unix_ns)
        message.unix_ns = stamp.unix_ns;
    if (message.station.empty())
        message.station = stamp.station;
}

bool same_if_known(Text one, Text other) { return one.empty() || other.empty() || one == other; }

} // namespace

std::size_t find_sentence(Text line, std::size_t from)
{
    // A payload may hold "VDM" too, but neither '!' nor '$'.
    for (std::size_t at = from + 3; (at = line.find("VD", at)) != Text::npos; ++at) {
        const Text kind = line.substr(at, 3);
        if ((line[at - 3] == '!' || line[at - 3] == '$') && (kind == "VDM" || kind == "VDO"))
            return at - 3;
    }
    return Text::npos;
}

Fragment parse_fragment(Text sentence)
{
    Text body = sentence.substr(1, sentence.find('*') - 1);
    if (sentence.size() < body.size() + 4)
        throw std::invalid_argument("the sentence is cut off before its checksum");
    if (!checksum_holds(body, sentence.substr(body.size() + 2)))
        throw std::invalid_argument("the checksum should be " + checksum(body));
    std::array<Text, 7> fields;
    for (Text& field : fields) {
        const std::size_t comma = body.find(',');
        if ((comma == Text::npos) != (&field == &fields.back()))
            throw std::invalid_argument("an AIVDM sentence has 7 fields");
        field = body.substr(0, comma);
        body.remove_prefix(comma + 1);
    }
    return {fields[0],
            digit(fields[1], '1', '9', "count of fragments"),
            digit(fields[2], '1', fields[1][0], "fragment number"),
            digit(fields[6], '0', '5', "count of fill bits"),
            fields[3],
            fields[5],
            channel_named(fields[4])};
}

bool FragmentJoiner::Partial::suits(const Fragment& fragment, const Stamp& stamp) const
{
    return count == fragment.count && sequence_id == fragment.sequence_id &&
           message.channel == fragment.channel && address == fragment.address &&
           same_if_known(group, stamp.group) && same_if_known(message.station, stamp.station);
}

FragmentJoiner::FragmentJoiner(OnMessage on_message, OnFault on_fault)
    : on_message_(std::move(on_message)), on_fault_(std::move(on_fault))
{
}

void FragmentJoiner::add(const Fragment& fragment, const Stamp& stamp, std::uint64_t line)
{
    ++sentences_;
    // In 2, 1, 2 the first 2 is what is left of another message with the same sequence id.
    for (Partial& partial : partials_)
        if (partial.whole() && fragment.number == 2 && partial.suits(fragment, stamp)) {
            on_fault_(partial.line, "the message lacks an earlier fragment");
            partial.present = 1;
            partial.out_of_turn = false;
            partial.line = line;
            partial.sentence = sentences_;
        }
    pause();
    forget_stale();
    if (fragment.count > 1)
        return join(fragment, stamp, line);
    LogMessage message;
    note(fragment, stamp, message);
    deliver(std::move(message), fragment.text, fragment.fill, line);
}

void FragmentJoiner::pause()
{
    for (std::size_t index = 0; index < partials_.size(); ++index)
        if (partials_[index].whole())
            return deliver(index);
}

void FragmentJoiner::finish()
{
    pause();
    while (!partials_.empty())
        abandon(0);
}

void FragmentJoiner::join(const Fragment& fragment, const Stamp& stamp, std::uint64_t line)
{
    std::size_t index = std::find_if(partials_.begin(), partials_.end(),
                                     [&](const Partial& p) { return p.suits(fragment, stamp); }) -
                        partials_.begin();
    if (index < partials_.size() && partials_[index].has(fragment.number)) {
        abandon(index);
        index = partials_.size();
    }
    if (index == partials_.size()) {
        Partial& fresh = partials_.emplace_back();
        fresh.address = fragment.address;
        fresh.sequence_id = fragment.sequence_id;
        fresh.group = stamp.group;
        fresh.count = fragment.count;
        fresh.line = line;
        fresh.sentence = sentences_;
        fresh.out_of_turn = fragment.number > 1;
    }
    Partial& partial = partials_[index];
    // A stray later fragment must not date the message.
    if (fragment.number == 1 && stamp.unix_ns)
        partial.message.unix_ns = 0;
    note(fragment, stamp, partial.message);
    partial.present |= 1u << (fragment.number - 1);
    partial.texts[fragment.number - 1] = fragment.text;
    if (fragment.number == fragment.count)
        partial.fill = fragment.fill;
    if (partial.whole() && !partial.out_of_turn)
        deliver(index);
}

void FragmentJoiner::forget_stale()
{
    for (std::size_t index = 0; index < partials_.size();) {
        const Partial& partial = partials_[index];
        const auto patience = partial.has(1) ? patience_sentences : early_patience_sentences;
        if (sentences_ - partial.sentence > patience)
            abandon(index);
        else
            ++index;
    }
}

void FragmentJoiner::abandon(std::size_t index)
{
    const Partial& partial = partials_[index];
    on_fault_(partial.line, partial.has(1) ? "the message lacks a later fragment"
                                           : "the message lacks an earlier fragment");
    partials_.erase(partials_.begin() + index);
}

void FragmentJoiner::deliver(std::size_t index)
{
    Partial partial = std::move(partials_[index]);
    partials_.erase(partials_.begin() + index);
    std::string text;
    for (const std::string& part : partial.texts)
        text += part;
    deliver(std::move(partial.message), text, partial.fill, partial.line);
}

void FragmentJoiner::deliver(LogMessage&& message, Text text, int fill, std::uint64_t line)
{
    try {
        unarmour(text, fill, message);
    } catch (const std::invalid_argument& error) {
        return on_fault_(line, error.what());
    }
    on_message_(std::move(message));
}

} // namespace gr::sparseais::ais
