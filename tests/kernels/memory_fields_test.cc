// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/protocol/fields.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

TEST(Fields, EachLayoutIsAsLongAsTheStandardsLongestForm)
{
    const int bits[] = {168, 168, 168, 168, 424, 1008, 168, 1008, 168, 72,  168, 1008, 168, 1008,
                        160, 144, 816, 168, 312, 160,  360, 168,  160, 168, 168, 1064, 96};
    for (int type = 1; type <= last_message_type; ++type)
        EXPECT_EQ(layout_of(type).back().end(), bits[type - 1]) << type;
    EXPECT_EQ(layout_of(24, 1).back().end(), 168);
    EXPECT_EQ(layout_of(28).back().end(), 38);
}

TEST(Fields, PositionsAndSecondsLieWhereTheStandardPutsThem)
{
    const int rows[][3] = {{1, 61, 137},  {4, 79, 72},   {9, 61, 128},
                           {18, 57, 133}, {19, 57, 133}, {21, 164, 253}};
    for (const auto& [type, lon, second] : rows) {
        EXPECT_EQ(find_field(layout_of(type), FieldName::lon)->offset, lon) << type;
        EXPECT_EQ(find_field(layout_of(type), FieldName::second)->offset, second) << type;
    }
    EXPECT_EQ(find_field(layout_of(27), FieldName::lon)->offset, 44);
    EXPECT_EQ(find_field(layout_of(5), FieldName::destination)->offset, 302);
}

TEST(Fields, WhatIsWrittenIsReadBackAndDisturbsNoOtherField)
{
    for (int type = 1; type <= last_message_type; ++type)
        for (const bool high : {false, true}) {
            const Layout& layout = layout_of(type);
            MessageBytes message(layout.back().end() / 8, 0x5A);
            for (const Field& field : layout)
                if (field.is_number())
                    write_field(message, field, high ? field.most : field.least);
            for (const Field& field : layout)
                if (field.is_number()) {
                    EXPECT_EQ(read_field(message, field), high ? field.most : field.least);
                }
        }
}

TEST(Fields, OnlyAValueInRangeIsAvailable)
{
    MessageBytes message(21);
    message[0] = 1 << 2;
    const Field& heading = *find_field(layout_of(message), FieldName::heading);
    for (const int value : {359, 360, 511}) {
        write_field(message, heading, value);
        EXPECT_EQ(available(message, FieldName::heading).has_value(), value == 359);
        EXPECT_EQ(heading.is_legal(value), value != 360);
    }
    EXPECT_FALSE(available(message, FieldName::draught));
}

} // namespace
} // namespace gr::sparseais::ais
