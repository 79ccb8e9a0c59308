// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <string>

namespace gr::sparseais::ais {

struct Channel {
    /// As NMEA and the bursts name it.
    char letter;
    double hz;
};

/// AIS 1 and AIS 2, then channels 75 and 76, which carry the long-range reports of type 27.
constexpr Channel channel_table[] = {
    {'A', 161.975e6}, {'B', 162.025e6}, {'C', 156.775e6}, {'D', 156.825e6}};

/// 0 for a letter that names no channel.
constexpr double channel_hz(char letter)
{
    for (const Channel& channel : channel_table)
        if (channel.letter == letter)
            return channel.hz;
    return 0;
}

constexpr bool is_channel(char letter) { return channel_hz(letter) != 0; }

/// The letters of the channels that a band holds, in the table's order.
inline std::string channels_in_band(double sample_rate, double centre_hz)
{
    // Half the bit rate: GMSK has some 99% of its power within it.
    constexpr double half_width_hz = 4.8e3;
    const double reach_hz = sample_rate / 2 - half_width_hz;
    std::string letters;
    for (const Channel& channel : channel_table)
        if (channel.hz >= centre_hz - reach_hz && channel.hz <= centre_hz + reach_hz)
            letters += channel.letter;
    return letters;
}

} // namespace gr::sparseais::ais
