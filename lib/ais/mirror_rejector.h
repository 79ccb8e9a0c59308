// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"

#include <deque>
#include <optional>

namespace gr::sparseais::ais {

/// A tuner whose I and Q are not quite balanced mirrors each strong burst about its centre, well
/// enough to decode. This drops such images, going by finished bursts alone.
class MirrorRejector {
public:
    explicit MirrorRejector(double centre_hz) : centre_hz_(centre_hz) {}

    /// Takes samples of a channel whose bursts are not finished yet, in case they hold an original.
    void beware_of(std::optional<Burst> unsettled)
    {
        if (unsettled)
            originals_.push_back(std::move(*unsettled));
    }

    /// An image must come in the same call as its original, or in a later one.
    void filter(std::vector<Burst>& bursts);

private:
    bool is_image(const Burst& image, const Burst& original) const;

    double centre_hz_;
    /// Recent bursts that are strong enough to leave an image.
    std::deque<Burst> originals_;
};

} // namespace gr::sparseais::ais
