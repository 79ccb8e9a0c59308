// SPDX-License-Identifier: GPL-3.0-or-later
// Messages published from stop() get lost. So a block that must flush holds one sample back, which
// earns it a last call of general_work when the stream ends.
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>

namespace gr::sparseais {

inline void forecast_holding_back(const gr::block& block, gr_vector_int& required)
{
    for (std::size_t input = 0; input < required.size(); ++input)
        required[input] = block.detail()->input(input)->done() ? 1 : 2;
}

struct Intake {
    /// How many samples to consume from each input.
    int count;
    /// Whether the stream ends with them.
    bool last;
};

inline Intake intake(const gr::block& block, const gr_vector_int& available)
{
    const int shortest = *std::min_element(available.begin(), available.end());
    for (std::size_t input = 0; input < available.size(); ++input) {
        const auto reader = block.detail()->input(input);
        const gr::thread::scoped_lock lock(*reader->mutex());
        if (reader->done() && reader->items_available() == shortest)
            return {shortest, true};
    }
    return {shortest - 1, false};
}

} // namespace gr::sparseais
