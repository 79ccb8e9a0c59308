// SPDX-License-Identifier: GPL-3.0-or-later
// The part of a Forecast that concerns the communication state.
#include "ais/memory/forecast.h"

#include "ais/protocol/frame.h"

namespace gr::sparseais::ais::memory {
namespace {

Guess exactly_if(bool known, int value) { return known ? Guess::exactly(value) : Guess(); }

} // namespace

void Forecast::add_state(const Field& state, std::vector<FieldForecast>& out) const
{
    const auto add = [&](int offset, int width, Habit habit, int situation) -> FieldForecast& {
        FieldForecast& forecast = out.emplace_back(offset, width, habit, situation);
        forecast.guesses[0] = Guess::exactly(field(last_->payload, offset, width));
        return forecast;
    };
    add(state.offset, sync_state_bits, Habit::sync_state, 0).guesses[1] = Guess::exactly(0);
    if (access_ != Access::itdma)
        return;
    const int at = state.offset + sync_state_bits;
    if (available(last_->payload, FieldName::carrier_sense) == 1) {
        add(at, state.end() - at, Habit::constant, 0);
        return;
    }
    const bool moored = motion_situation() < 3;
    const int situation = (booking_.kind == Booking::itdma) + 2 * moored + 4 * (form_.type != 3);
    const Heard* before =
        ship_.newest([](const Heard& heard) { return heard.itdma && heard.itdma->increment; });
    auto& increment = add(at, increment_bits, Habit::increment, situation).guesses;
    increment[0] = before ? Guess::near(before->itdma->increment, 25) : Guess();
    increment[1] = Guess::exactly(0);
    increment[2] = Guess::between(1, 320);
    increment[3] = Guess::between(321, 900);
    increment[4] = Guess::between(901, frame_slots + 150);
    // A moored ship's next report on this channel is due in six minutes, less 8192 slots.
    increment[5] = Guess::near(6 * frame_slots - (1 << increment_bits), 250);
    auto& keep = add(at + increment_bits, 4, Habit::keep, situation).guesses;
    int guess = 0;
    // The number of slots, then the keep flag.
    for (const int value : {0b000'0, 0b000'1, 0b001'0, 0b001'1, 0b101'0, 0b101'1})
        keep[guess++] = Guess::exactly(value);
}

std::optional<int> Forecast::timeout_offset() const
{
    if (access_ != Access::sotdma)
        return std::nullopt;
    return find_field(layout_, FieldName::radio)->offset + sync_state_bits;
}

FieldForecast Forecast::timeout() const
{
    FieldForecast forecast(*timeout_offset(), timeout_bits, Habit::timeout, booking_.kind);
    const Heard* before = ship_.newest([](const Heard& heard) { return heard.sotdma.has_value(); });
    auto& guesses = forecast.guesses;
    guesses[0] = exactly_if(booking_.kind == Booking::held, booking_.count);
    guesses[1] = Guess::exactly(0);
    // A slot is chosen for three to seven more frames.
    const int used = booking_.kind == Booking::maybe_held ? booking_.count : 0;
    guesses[2] = Guess::between(std::max(0, 3 - used), 7 - used);
    if (before) {
        const int frames = std::lround(elapsed_s(*before) / 60), timeout = before->sotdma->timeout;
        guesses[3] = Guess::exactly(timeout);
        // A base station counts all its slots down together.
        guesses[4] = Guess::exactly(modulo(timeout - std::max(frames, 1), 8));
    }
    return forecast;
}

FieldForecast Forecast::sub_message(int timeout) const
{
    const auto meaning = [](int timeout) {
        return timeout == 0   ? Habit::slot_offset
               : timeout == 1 ? Habit::utc
               : timeout % 2  ? Habit::stations_heard
                              : Habit::slot_number;
    };
    const Habit habit = meaning(timeout);
    const Heard* before = ship_.newest([&](const Heard& heard) {
        return heard.sotdma && meaning(heard.sotdma->timeout) == habit;
    });
    const int last = before ? before->sotdma->sub_message : 0;
    const Tick since = before ? occasion_.tick - before->tick : 0;
    FieldForecast forecast(*timeout_offset() + timeout_bits, sub_message_bits, habit, !before);
    auto& guesses = forecast.guesses;
    guesses[0] = exactly_if(before, last);
    if (habit == Habit::slot_offset) {
        forecast.situation += 2 * (booking_.kind != Booking::none) + 4 * (form_.type == 4);
        guesses[1] = Guess::exactly(0);
        guesses[2] = Guess::exactly(frame_slots);
        // The new slot lies within a tenth of the reporting interval of the nominal one.
        guesses[3] = Guess::near(frame_slots, 10);
        guesses[4] = Guess::near(frame_slots, 30);
        guesses[5] = Guess::near(frame_slots, 120);
    } else if (habit == Habit::stations_heard) {
        forecast.situation += 2 * (since > frame_slots);
        guesses[1] = Guess::exactly(0);
        if (before)
            for (int k = 0; k < 3; ++k)
                guesses[2 + k] = Guess::near(last, (1 + 0.01 * last) * (1 << 2 * k));
        guesses[5] = Guess::between(0, 63);
        guesses[6] = Guess::between(0, 511);
    } else if (habit == Habit::slot_number) {
        forecast.period = frame_slots;
        forecast.situation += 2 * !occasion_.slot_number + 4 * (booking_.kind == Booking::none);
        guesses[1] = exactly_if(before, modulo(last + since, frame_slots));
        if (const auto number = occasion_.slot_number) {
            guesses[2] = Guess::exactly(*number);
            guesses[3] = Guess::near(*number, 1);
            guesses[4] = Guess::near(*number, 25);
        }
        guesses[5] = Guess::between(0, frame_slots - 1);
    } else if (const auto minute = occasion_.utc_minute) {
        // In a frame's first seconds, the latest fix is of the minute before.
        forecast.situation += 2 * (*occasion_.slot_number < 2 * slots_per_s);
        guesses[1] = Guess::exactly(utc_sub_message(*minute));
        guesses[2] = Guess::exactly(utc_sub_message(modulo(*minute - 1, day_frames)));
        guesses[3] = Guess::exactly(utc_sub_message(modulo(*minute + 1, day_frames)));
        guesses[4] = Guess::exactly(0);
    } else {
        forecast.situation += 4;
    }
    if (habit == Habit::utc && before) {
        const int then = minute_of_day(last);
        for (int k = 0; k < 2; ++k)
            guesses[5 + k] = Guess::exactly(
                utc_sub_message(modulo(then + since / frame_slots + k, day_frames)) | (last & 3));
    }
    return forecast;
}

} // namespace gr::sparseais::ais::memory
