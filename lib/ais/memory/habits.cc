// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/habits.h"

#include <algorithm>
#include <numeric>

namespace gr::sparseais::ais::memory {
namespace {

// Both were chosen for the fewest bits of surprise in the logs that the table was counted in.
/// The table counts for as much as this many of a ship's own fields.
constexpr float table_strength = 4;
/// What a record keeps of itself at each field.
constexpr float retention = 0.96f;

/// A ship's good record never closes the door on a surprise, the less so since only messages that
/// were expected are heard at the fringe.
float least_surprise(Habit habit)
{
    return habit == Habit::constant || habit == Habit::text ? 2e-4f : 1e-3f;
}

GuessWeights normalised(GuessWeights weights)
{
    const float scale = 1 / std::accumulate(weights.begin(), weights.end(), 0.0f);
    for (float& weight : weights)
        weight *= scale;
    return weights;
}

GuessWeights usual_weights(const HabitTable& table, Habit habit, int situation, unsigned offered)
{
    // Half a count, so that a guess which the logs never needed can still be learnt.
    constexpr float unseen = 0.5f;
    GuessWeights weights = table[static_cast<int>(habit)][situation];
    for (int guess = 0; guess < guess_count; ++guess)
        weights[guess] = offered >> guess & 1 ? weights[guess] + unseen : 0;
    return normalised(weights);
}

} // namespace

GuessWeights Habits::weights(const HabitTable& table, Habit habit, int situation,
                             unsigned offered) const
{
    const Record& record = records_[static_cast<int>(habit)];
    GuessWeights weights = usual_weights(table, habit, situation, offered);
    // In one situation alone, this is the mean of a Dirichlet posterior.
    for (int guess = 0; guess < guess_count; ++guess) {
        const float pull = table_strength * weights[guess] + 1e-9f;
        weights[guess] *= (record.earned[guess] + pull) / (record.usual[guess] + pull);
    }
    weights = normalised(weights);
    weights[any_value] = std::max(weights[any_value], least_surprise(habit));
    return normalised(weights);
}

void Habits::learn(const HabitTable& table, Habit habit, int situation, unsigned offered,
                   const GuessWeights& credit)
{
    Record& record = records_[static_cast<int>(habit)];
    const GuessWeights usual = usual_weights(table, habit, situation, offered);
    for (int guess = 0; guess < guess_count; ++guess)
        if (offered >> guess & 1) {
            record.earned[guess] = retention * record.earned[guess] + credit[guess];
            record.usual[guess] = retention * record.usual[guess] + usual[guess];
        }
}

const HabitTable& fitted_habits()
{
    static constexpr HabitTable table{{
#include "ais/memory/habit_counts.inc"
    }};
    return table;
}

} // namespace gr::sparseais::ais::memory
