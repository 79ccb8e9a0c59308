// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/ship.h"

#include "ais/protocol/fields.h"
#include "ais/protocol/frame.h"

#include <algorithm>

namespace gr::sparseais::ais::memory {
namespace {

constexpr int kept_of_each_form = 3;

int family(int type) { return type == 2 || type == 3 ? 1 : type == 11 ? 4 : type; }

} // namespace

Form Form::of(const Payload& message)
{
    const int type = message_type(message);
    const int part =
        type == 24 ? read_field(message, *find_field(layout_of(24), FieldName::part)) : 0;
    return {type, part, static_cast<int>(message.size())};
}

bool Form::like(const Form& other) const
{
    return family(type) == family(other.type) && part == other.part && bytes == other.bytes;
}

Access access_of(const Payload& message)
{
    if (!available(message, FieldName::radio))
        return Access::none;
    const bool itdma =
        message_type(message) == 3 || available(message, FieldName::state_is_itdma) == 1;
    return itdma ? Access::itdma : Access::sotdma;
}

Heard::Heard(Tick tick, char channel, Payload message)
    : tick(tick), channel(channel), payload(std::move(message)), form(Form::of(payload)),
      has_position(form.type != 17 && form.type != 23 && available(payload, FieldName::lon) &&
                   available(payload, FieldName::lat)),
      second(available(payload, FieldName::second))
{
    if (second >= 60)
        second.reset();
    const Access access = access_of(payload);
    // A unit that listens before it sends fills its state with a constant.
    if (access == Access::none || available(payload, FieldName::carrier_sense) == 1)
        return;
    const int state = *available(payload, FieldName::radio);
    if (access == Access::sotdma)
        sotdma = {state >> sub_message_bits & 7, state & ((1 << sub_message_bits) - 1)};
    else
        itdma = {state >> 4 & ((1 << increment_bits) - 1), state >> 1 & 7, state & 1};
}

void Ship::remember(Heard heard)
{
    history.push_back(std::move(heard));
    const auto is_spare = [&](const Heard& old) {
        const auto newer_alike = [&](const Heard& other) {
            return &other > &old && other.form.like(old.form);
        };
        return std::count_if(history.begin(), history.end(), newer_alike) >= kept_of_each_form;
    };
    const Tick stale = last_tick() - (longest_timeout + 1) * frame_slots;
    const bool full = history.size() > most_heard;
    for (auto old = history.begin(); old != history.end() && (full || old->tick < stale); ++old)
        if (is_spare(*old)) {
            history.erase(old);
            return;
        }
    if (full)
        history.erase(history.begin());
}

bool Ship::has_sent(const Form& form) const
{
    return newest([&](const Heard& heard) { return heard.form.like(form); });
}

Booking Ship::booking(Tick tick, char channel) const
{
    Booking best;
    const auto offer = [&](Booking::Kind kind, int count) {
        if (kind >= best.kind)
            best = {kind, count};
    };
    const auto frames_since = [&](Tick first) {
        return tick >= first && (tick - first) % frame_slots == 0 ? (tick - first) / frame_slots
                                                                  : -1;
    };
    const auto offer_chosen = [&](Tick first) {
        if (const Tick frames = frames_since(first); frames >= 0 && frames <= longest_timeout)
            offer(frames ? Booking::maybe_held : Booking::newly_chosen, frames);
    };
    for (const Heard& heard : history) {
        if (heard.channel != channel || heard.tick >= tick)
            continue;
        if (const auto& state = heard.sotdma) {
            const Tick frames = frames_since(heard.tick);
            if (frames > 0 && frames <= state->timeout)
                offer(Booking::held, state->timeout - frames);
            else if (frames > 0 && best.kind == Booking::maybe_held)
                best = {};
            if (state->timeout == 0 && state->sub_message)
                offer_chosen(heard.tick + state->sub_message);
        } else if (heard.itdma) {
            if (heard.tick + heard.itdma->increment == tick)
                offer(Booking::itdma, 0);
            if (heard.itdma->keep)
                offer_chosen(heard.tick + frame_slots);
        }
    }
    return best;
}

std::vector<std::pair<Form, Payload>> Ship::headers() const
{
    constexpr std::size_t most_forms = 8;
    std::vector<std::pair<Form, Payload>> found;
    const auto add = [&](const Heard& heard, int type) {
        const Form form{type, heard.form.part, heard.form.bytes};
        const auto same = [&](const auto& other) { return other.first == form; };
        if (found.size() == most_forms || std::any_of(found.begin(), found.end(), same))
            return;
        found.emplace_back(form,
                           Payload(heard.payload.begin(), heard.payload.begin() + header_bytes));
        write_field(found.back().second, layout_of(type).front(), type);
    };
    for (auto heard = history.rbegin(); heard != history.rend(); ++heard) {
        add(*heard, heard->form.type);
        // A class A ship changes between these two as it manoeuvres.
        if (heard->form.type == 1 || heard->form.type == 3)
            add(*heard, 4 - heard->form.type);
    }
    return found;
}

} // namespace gr::sparseais::ais::memory
