// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/frontend/input_totals.h"
#include "ais/protocol/air.h"
#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {

/// Takes in one antenna's samples: clears out clicks and what is not a number, and watches
/// for a dead or clipping input.
class InputMonitor {
public:
    /// `count` is a multiple of `lanes`. Past the first `real` samples comes padding.
    void take(const Complex* in, int count, int real, Output out);

    const InputTotals& totals() const { return totals_; }

private:
    void watch(Input samples, int count);

    InputTotals totals_;
    std::uint64_t blocks_ = 0;
};

} // namespace gr::sparseais::ais
