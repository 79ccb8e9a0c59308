// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"
#include "dsp/planar.h"

namespace gr::sparseais::ais {

/// A tuner whose I and Q are not quite balanced adds a faint mirror image of each signal. Tuned
/// half-way between the channels, it puts each one's on top of the other. This learns how much,
/// and takes it out.
class MirrorCanceller {
public:
    /// The same stretch of both channels, a multiple of `lanes` long.
    void process(Output a, Output b, int count);

private:
    /// Of the other channel's image in this one, by weighted least squares.
    struct Estimate {
        std::complex<double> sum = 0;
        double weight = 0;

        Complex gain() const;
    };
    Estimate estimates_[2];
    Planar mirrored_[2];
};

} // namespace gr::sparseais::ais
