// SPDX-License-Identifier: GPL-3.0-or-later
// Written by benchmarks/oddities.py --write, from the logs
// australia, guernsey, hakefjord, irish-sea, socal.
#pragma once

namespace gr::sparseais::ais {

/// In `ships`, each transmitter counts once, shared out evenly among what it sent.
struct Tally {
    double messages, ships;
};

// clang-format off
constexpr Tally counted_messages = {68030, 1652.00};

/// In the order of `Oddity`.
constexpr struct { Tally odd, all; } counted_oddities[] = {
    {{0, 0.00}, {68030, 1652.00}}, // unknown_type
    {{5, 0.75}, {1518, 76.00}}, // filled_slot
    {{19, 2.00}, {68030, 1652.00}}, // other_length
    {{0, 0.00}, {68715, 1652.00}}, // identity
    {{0, 0.00}, {124380, 1629.00}}, // position
    {{0, 0.00}, {55098, 1510.00}}, // course
    {{0, 0.00}, {55056, 1509.00}}, // heading
    {{44, 0.16}, {39955, 1049.00}}, // date
    {{904, 14.94}, {64723, 1595.00}}, // spare_bits
    {{111, 29.00}, {52759, 1477.00}}, // other_value
    {{10, 3.00}, {8257, 1327.00}}, // text_after_padding
};

constexpr Tally counted_types[64] = {
    {0, 0.00}, // 0
    {45819, 607.77}, // 1
    {0, 0.00}, // 2
    {6188, 373.82}, // 3
    {6644, 61.67}, // 4
    {2215, 210.00}, // 5
    {93, 5.33}, // 6
    {494, 2.30}, // 7
    {1189, 9.00}, // 8
    {42, 1.00}, // 9
    {12, 0.68}, // 10
    {18, 0.37}, // 11
    {0, 0.00}, // 12
    {7, 0.04}, // 13
    {2, 0.25}, // 14
    {79, 0.68}, // 15
    {0, 0.00}, // 16
    {0, 0.00}, // 17
    {3049, 189.64}, // 18
    {0, 0.00}, // 19
    {997, 4.11}, // 20
    {430, 47.21}, // 21
    {0, 0.00}, // 22
    {0, 0.00}, // 23
    {752, 138.12}, // 24
    {0, 0.00}, // 25
    {0, 0.00}, // 26
    {0, 0.00}, // 27
    {0, 0.00}, // 28
};
// clang-format on

} // namespace gr::sparseais::ais
