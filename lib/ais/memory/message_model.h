// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/memory/forecast.h"
#include "ais/memory/message_prior.h"

namespace gr::sparseais::ais::memory {

/// Weighs a forecast's guesses by a ship's habits, and learns those from what the ship sends.
class MessageModel {
public:
    explicit MessageModel(const HabitTable& table = fitted_habits()) : table_(&table) {}

    /// What the ship, or another in its place, may send in this form. It must have sent the like.
    void predict(const Ship& ship, const Occasion& occasion, const Form& form, MessagePrior& prior);
    /// Call before the ship remembers the message. Each guess's credit is added to `tally`, if
    /// given.
    void learn(Ship& ship, const Occasion& occasion, const Heard& heard,
               HabitTable* tally = nullptr);

private:
    GuessWeights weights(const Ship& ship, const FieldForecast& forecast) const;
    void add_boxes(const Ship& ship, const FieldForecast& forecast, float share, double origin,
                   MessagePrior& prior) const;
    int add_field(const Ship& ship, const FieldForecast& forecast, MessagePrior& prior) const;
    int add_sotdma_state(const Ship& ship, const Forecast& forecast, MessagePrior& prior) const;
    void add_seconds(const Ship& ship, const Forecast& forecast, const Form& form,
                     MessagePrior& prior);

    const HabitTable* table_;
    std::vector<FieldForecast> fields_;
    std::vector<int> numbers_;
};

} // namespace gr::sparseais::ais::memory
