// SPDX-License-Identifier: GPL-3.0-or-later
// How far to trust each way of guessing a field: first as for ships in general, then as this
// ship's own messages have shown.
#pragma once

#include <array>
#include <cstdint>

namespace gr::sparseais::ais::memory {

/// Fields that a ship treats alike share a habit.
enum class Habit : std::uint8_t {
    // clang-format off
    constant, setting, quality, turn, speed, position, course, heading, second, clock, text, data,
    sync_state, timeout, stations_heard, slot_number, utc, slot_offset, increment, keep,
    count
    // clang-format on
};
constexpr int habit_count = static_cast<int>(Habit::count);
/// Each habit numbers its own situations, such as "under way" and "moored".
constexpr int situation_count = 8;
/// The last guess is always "any value at all".
constexpr int guess_count = 8, any_value = guess_count - 1;

using GuessWeights = std::array<float, guess_count>;
using HabitTable = std::array<std::array<GuessWeights, situation_count>, habit_count>;

/// How often each guess was the right one, in real logs. Rows need not be normalised.
const HabitTable& fitted_habits();

/// One ship's departures from the table.
class Habits {
public:
    /// `offered` has a bit for each guess that can be made. The weights add up to 1.
    GuessWeights weights(const HabitTable& table, Habit habit, int situation,
                         unsigned offered) const;
    /// `credit` is each guess's share in explaining what the ship then sent.
    void learn(const HabitTable& table, Habit habit, int situation, unsigned offered,
               const GuessWeights& credit);

private:
    /// What each guess has earned, and what it would have for an average ship in its place.
    struct Record {
        GuessWeights earned{}, usual{};
    };
    std::array<Record, habit_count> records_{};
};

} // namespace gr::sparseais::ais::memory
