// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"

#include <algorithm>

namespace gr::sparseais::ais {

/// Cuts the antennas' samples into blocks of one size, however they come. Whole blocks pass
/// without a copy.
class BlockBuffer {
public:
    BlockBuffer(int antennas, int block) : block_(block), partial_(antennas), pointers_(antennas) {}

    int block() const { return block_; }

    /// Calls `take(antennas, real)` for each block.
    template <class Take>
    void push(const Complex* const* antennas, std::size_t count, Take take)
    {
        for (std::size_t done = 0, step; done < count; done += step) {
            const std::size_t held = partial_[0].size();
            step = std::min(block_ - held, count - done);
            for (std::size_t a = 0; a < partial_.size(); ++a) {
                pointers_[a] = antennas[a] + done;
                if (step < block_) {
                    partial_[a].insert(partial_[a].end(), pointers_[a], pointers_[a] + step);
                    pointers_[a] = partial_[a].data();
                }
            }
            if (held + step == block_)
                hand_over(block_, take);
        }
    }

    /// Gives one more block: the `real` samples that are left, then zeros.
    template <class Take>
    void pad(Take take)
    {
        const int real = partial_[0].size();
        for (std::size_t a = 0; a < partial_.size(); ++a) {
            partial_[a].resize(block_);
            pointers_[a] = partial_[a].data();
        }
        hand_over(real, take);
    }

private:
    template <class Take>
    void hand_over(int real, Take take)
    {
        take(pointers_.data(), real);
        for (Samples& samples : partial_)
            samples.clear();
    }

    std::size_t block_;
    std::vector<Samples> partial_;
    std::vector<const Complex*> pointers_;
};

} // namespace gr::sparseais::ais
