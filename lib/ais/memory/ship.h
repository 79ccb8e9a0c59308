// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/memory/habits.h"
#include "ais/memory/slot_clock.h"
#include "ais/memory/transmitter.h"

namespace gr::sparseais::ais::memory {

/// Two slots' worth. Longer messages are rare, and would come too late.
constexpr int longest_remembered_bytes = 56;
/// Messages of one ship. One that reports every 2 s holds 30 slots.
constexpr std::size_t most_heard = 48;
/// Type, repeat indicator and MMSI end within these.
constexpr int header_bytes = 5;

/// Messages of one form have the same fields in the same places.
struct Form {
    int type, part, bytes;

    static Form of(const Payload& message);
    /// Types 1 to 3 differ only in their communication state, and 4 and 11 in nothing.
    bool like(const Form& other) const;
    bool operator==(const Form& other) const { return type == other.type && like(other); }
};

/// How a message says when its sender will use the link again.
enum class Access { none, sotdma, itdma };
Access access_of(const Payload& message);

/// The 19 bits of a communication state are a sync state of 2, then these.
struct Sotdma {
    int timeout, sub_message;
};
struct Itdma {
    int increment, slots, keep;
};
constexpr int sub_message_bits = 14, timeout_bits = 3, increment_bits = 13, sync_state_bits = 2;
constexpr int longest_timeout = 7;
/// Between minutes since midnight and the sub-message that goes with a time-out of 1.
constexpr int utc_sub_message(int minute) { return minute / 60 << 9 | minute % 60 << 2; }
constexpr int minute_of_day(int sub_message)
{
    return (sub_message >> 9) * 60 + (sub_message >> 2 & 127);
}

/// A message that was decoded.
struct Heard {
    Heard(Tick tick, char channel, Payload payload);

    Tick tick;
    char channel;
    Payload payload;
    Form form;
    bool has_position;
    /// The UTC second that it names.
    std::optional<int> second;
    std::optional<Sotdma> sotdma;
    std::optional<Itdma> itdma;

    /// Calls `take` with each tick that it books on its channel, and with the number of frames
    /// after that one in which the ship may use the same slot.
    template <class Take>
    void for_each_booking(Take take) const
    {
        if (sotdma && sotdma->timeout)
            take(tick + frame_slots, sotdma->timeout - 1);
        else if (sotdma && sotdma->sub_message)
            take(tick + sotdma->sub_message, longest_timeout);
        if (itdma && itdma->increment)
            take(tick + itdma->increment, 0);
        if (itdma && itdma->keep)
            take(tick + frame_slots, longest_timeout);
    }
};

/// What a ship has said about one slot. Later values are the surer.
struct Booking {
    enum Kind { none, maybe_held, itdma, newly_chosen, held } kind = none;
    /// For `held`: the time-out that it must send. For `maybe_held`: frames since it was chosen.
    int count = 0;
};

/// All that predicts one transmitter's next burst.
struct Ship {
    Sender sender = 0;
    /// Oldest first: the last minutes' reports, and the last few messages of each other form.
    std::vector<Heard> history;
    Habits habits;
    Transmitter transmitter;

    Tick last_tick() const { return history.back().tick; }
    void remember(Heard heard);
    bool has_sent(const Form& form) const;
    Booking booking(Tick tick, char channel) const;
    /// The first five bytes of each message that it can be expected to send, with their form.
    std::vector<std::pair<Form, Payload>> headers() const;

    /// The newest message that suits, or null.
    template <class Predicate>
    const Heard* newest(Predicate suits) const
    {
        for (auto heard = history.rbegin(); heard != history.rend(); ++heard)
            if (suits(*heard))
                return &*heard;
        return nullptr;
    }
};

} // namespace gr::sparseais::ais::memory
