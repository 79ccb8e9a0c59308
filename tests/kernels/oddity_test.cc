// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/frame.h"
#include "ais/protocol/oddity.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace gr::sparseais::ais {
namespace {

using N = FieldName;

Payload message(int type, int bytes, std::initializer_list<std::pair<N, int>> values = {})
{
    Payload payload(bytes);
    payload[0] = type << 2;
    for (const auto& [name, value] : values)
        write_field(payload, *find_field(layout_of(payload), name), value);
    return payload;
}

Payload named(const std::string& name)
{
    Payload payload = message(24, 20);
    for (std::size_t k = 0; k < name.size(); ++k)
        write_field(payload, character_of(*find_field(layout_of(24), N::name), k), name[k]);
    return payload;
}

TEST(Oddity, ALegalMessageCostsNothingHoweverRareItsType)
{
    for (int type = 1; type < 64; ++type)
        for (int bytes = min_payload_bytes; bytes <= max_payload_bytes; ++bytes)
            EXPECT_EQ(oddity_cost(message(type, bytes)) == 0, length_suits_type(type, bytes))
                << "type " << type << " in " << bytes << " bytes";
    EXPECT_EQ(oddity_cost(message(1, 21, {{N::heading, 511}, {N::lat, 91 * units_per_degree}})), 0);
    EXPECT_EQ(oddity_cost(named("SEA BIRD@@  @")), 0);
}

TEST(Oddity, TheCostIsTheFallInLogOdds)
{
    const std::pair<Payload, Payload> legal_and_odd[] = {
        {message(1, 21), message(1, 21, {{N::heading, 456}})},
        {message(18, 21), message(18, 21, {{N::course, 4000}, {N::lat, -100 * units_per_degree}})},
        {named("SEA BIRD"), named("SEA BIRD@@@@XQ")},
        {message(27, 12), message(27, 21)},
        {message(5, 53), message(5, 54)},
    };
    for (const auto& [legal, odd] : legal_and_odd) {
        EXPECT_GT(oddity_cost(odd), 1);
        EXPECT_NEAR(oddity_cost(odd), message_log_odds(legal) - message_log_odds(odd), 0.01);
    }
}

TEST(Oddity, WhatShipsDoCostsLessThanWhatNoneDoes)
{
    EXPECT_LT(oddity_cost(message(20, 21)), oddity_cost(message(20, 22)));
    EXPECT_LT(oddity_cost(message(1, 21, {{N::heading, 480}})), oddity_cost(message(45, 21)));
    EXPECT_GT(message_log_odds(message(1, 21)), message_log_odds(message(9, 21)));
}

/// Over random bits, odds average to the probability that real traffic gives those bits' length.
TEST(Oddity, TheOddsAreARatioOfProbabilities)
{
    std::mt19937 engine(1);
    for (const int type : {1, 18}) {
        constexpr int draws = 20'000;
        double mean = 0, legal = 0;
        for (int k = 0; k < draws; ++k) {
            Payload payload(21);
            for (auto& byte : payload)
                byte = engine();
            payload[0] = type << 2 | payload[0] % 4;
            mean += std::exp(message_log_odds(payload)) / draws;
            legal += (oddity_cost(payload) == 0) * 1.0 / draws;
        }
        // Nearly all of that probability lies on the legal messages.
        const double on_legal = legal * std::exp(message_log_odds(message(type, 21)));
        EXPECT_NEAR(on_legal / mean, 0.98, 0.02);
        EXPECT_NEAR(mean / 64, type == 1 ? 0.52 : 0.08, type == 1 ? 0.15 : 0.04);
    }
}

} // namespace
} // namespace gr::sparseais::ais
