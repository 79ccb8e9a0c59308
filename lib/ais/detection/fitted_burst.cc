// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/fitted_burst.h"

#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {

float FittedBurst::power() const
{
    float total = 0;
    for (const Complex gain : gains)
        total += std::norm(gain * amplitude);
    return total;
}

void FittedBurst::add_to(Output at_first, Complex gain) const
{
    add_scaled(ramp.data(), ramp.size(), gain, at_first + -ramp.size());
    add_scaled(waveform.data(), waveform.size(), gain, at_first);
    add_scaled(tail.data(), tail.size(), gain, at_first + waveform.size());
}

} // namespace gr::sparseais::ais
