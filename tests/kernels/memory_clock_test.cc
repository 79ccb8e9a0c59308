// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/snapshot.h"

#include <gtest/gtest.h>

#include <random>
#include <sstream>

namespace gr::sparseais::ais::memory {
namespace {

constexpr Sender first_mmsi = 211'000'000;
constexpr int ships = 12, first_minute = 600;

/// A report of type 1 that says its slot's number or the time, by turns.
Payload report(Sender mmsi, Tick tick)
{
    Payload message(21);
    const auto set = [&](FieldName name, int value) {
        write_field(message, *find_field(layout_of(1), name), value);
    };
    const int timeout = 7 - tick / frame_slots % 7;
    set(FieldName::type, 1);
    set(FieldName::mmsi, mmsi);
    set(FieldName::second, tick % frame_slots / slots_per_s);
    set(FieldName::radio, timeout << sub_message_bits |
                              (timeout == 1  ? utc_sub_message(first_minute + tick / frame_slots)
                               : timeout % 2 ? ships
                                             : tick % frame_slots));
    return message;
}

/// Ships that each hold one slot of the frame, as a station with a poor crystal hears them.
struct Harbour {
    static Tick tick_of(int ship, int frame) { return frame * frame_slots + 200 + 150 * ship; }
    double heard_s(Tick tick) const { return tick / slots_per_s * (1 + 70e-6) - lost_s; }

    void send(ShipMemory& memory, int first_frame, int end_frame)
    {
        std::normal_distribution<double> jitter(0, 30e-6);
        for (int frame = first_frame; frame < end_frame; ++frame)
            for (int ship = 0; ship < ships; ++ship) {
                Burst burst = bare_message(report(first_mmsi + ship, tick_of(ship, frame)), 'A');
                burst.toa_s =
                    heard_s(tick_of(ship, frame)) + (ship % 3 - 1) * 100e-6 + jitter(random);
                burst.freq_offset_hz = tuner_hz + 40 * ship;
                memory.learn(burst);
            }
    }

    /// The next frame's slots have the right numbers, times, carriers and ships.
    void expect_foretold(const ShipMemory& memory, int frame) const
    {
        for (int ship = 0; ship < ships; ++ship) {
            const double time_s = heard_s(tick_of(ship, frame)) + (ship % 3 - 1) * 100e-6;
            const Ship& known = *memory.find(first_mmsi + ship);
            const Tick tick = memory.occasion(known, time_s, 'A').tick;
            EXPECT_EQ(memory.slot_at(time_s), tick_of(ship, frame) % frame_slots);
            EXPECT_NEAR(memory.clock().time_at(tick + known.transmitter.lateness.mean), time_s,
                        200e-6);
            EXPECT_NEAR(memory.drift().heard_hz(known.transmitter.carrier_hz.mean, 'A'),
                        tuner_hz + 40 * ship, 5);
            EXPECT_EQ(memory.due(tick, 'A'), std::vector{&known});
            EXPECT_TRUE(memory.due(tick, 'B').empty());
            EXPECT_TRUE(memory.due(tick + 1, 'A').empty());
        }
    }

    double lost_s = 0.0123, tuner_hz = 3000;
    std::mt19937 random{1};
};

TEST(SlotClock, LearnsTheGridTheFrameAndUtcFromTheAir)
{
    ShipMemory memory;
    Harbour harbour;
    harbour.send(memory, 0, 1);
    EXPECT_EQ(memory.slot_at(60), unknown_slot);
    harbour.send(memory, 1, 8);
    harbour.expect_foretold(memory, 8);
    const double ramp_s = ramp_bits / bit_rate;
    EXPECT_NEAR(*memory.clock().utc_s(harbour.heard_s(8 * frame_slots + 75)),
                60 * (first_minute + 8) + 2 + ramp_s, 300e-6);
}

TEST(SlotClock, FindsItselfAgainAfterAGapAndARetuning)
{
    for (const double gap_s : {0.004, 10 / slots_per_s, 3.21}) {
        ShipMemory memory;
        Harbour harbour;
        harbour.send(memory, 0, 3);
        harbour.lost_s += gap_s;
        harbour.tuner_hz -= 700;
        harbour.send(memory, 3, 5);
        harbour.expect_foretold(memory, 5);
    }
}

TEST(Snapshot, OutlastsARestartThoughTheHostsClockIsOff)
{
    ShipMemory before;
    Harbour harbour;
    harbour.send(before, 0, 3);
    std::istringstream text(snapshot(before, 180, 1e9));
    ShipMemory after = restore(text, 1e9 + 2.6);
    EXPECT_EQ(after.ships().size(), ships);
    harbour.lost_s = 181;
    harbour.tuner_hz = -2000;
    harbour.send(after, 3, 4);
    harbour.expect_foretold(after, 4);
}

TEST(Snapshot, IsRefusedIfCutOrGarbledAndNeverCrashes)
{
    ShipMemory memory;
    Harbour().send(memory, 0, 2);
    const std::string whole = snapshot(memory, 120, 1e9);
    std::mt19937 random(2);
    for (int trial = 0; trial < 100; ++trial) {
        std::istringstream cut(whole.substr(0, random() % (whole.size() - 1)));
        EXPECT_THROW(restore(cut, 1e9), std::invalid_argument);
        std::string garbled = whole;
        garbled[random() % whole.size()] = "09e- F\xff"[trial % 7];
        try {
            std::istringstream text(garbled);
            EXPECT_LE(restore(text, 1e9).ships().size(), ships);
        } catch (const std::invalid_argument&) {
        }
    }
}

TEST(ShipMemory, AFloodOfNamesNeitherGrowsItNorPushesOutTheRegulars)
{
    ShipMemory memory;
    Harbour().send(memory, 0, 2);
    for (Sender k = 0; k < most_ships + 500; ++k) {
        Burst burst = bare_message(report(300'000'000 + k, 0), 'B');
        burst.toa_s = 120 + k / 75.0;
        memory.learn(burst);
    }
    EXPECT_LE(memory.ships().size(), most_ships);
    EXPECT_LE(memory.headers().size(), 2 * most_ships);
    EXPECT_TRUE(memory.find(first_mmsi));
    EXPECT_FALSE(memory.find(300'000'000));
}

TEST(ShipMemory, ForgetsAShipAfterSixHours)
{
    ShipMemory memory;
    Harbour().send(memory, 0, 1);
    for (const double hours : {5.9, 6.1}) {
        Burst burst = bare_message(report(first_mmsi, 0), 'A');
        burst.toa_s = 3600 * hours;
        memory.learn(burst);
        EXPECT_EQ(memory.ships().size(), hours < 6 ? ships : 1);
    }
}

} // namespace
} // namespace gr::sparseais::ais::memory
