// SPDX-License-Identifier: GPL-3.0-or-later
// What disturbs a whole stream: foreign transmitters, and the station's own gain control.
#pragma once

#include "simulation/signals.h"

#include <gnuradio/sparseais/scene.h>

#include <functional>

namespace gr::sparseais::ais {

/// An Interferer beside one channel, at unit power.
class ForeignSignal {
public:
    static bool knows(const std::string& kind);

    ForeignSignal(const Interferer& settings, char channel, const Scene& scene, Random random);

    /// The next `count` samples.
    void write(Complex* out, int count);

private:
    void add_point();

    /// Gives the frequency at each next point, in Hz from the carrier.
    std::function<double()> modulation_;
    double on_s_, cycle_s_, keyed_s_;
    Envelope envelope_;
    double phase_rad_ = 0;
    Ramp points_, turns_;
};

class GainSteps {
public:
    explicit GainSteps(const Scene& scene);

    /// To the next `count` samples of each antenna, whose rows lie `stride` apart.
    void apply(Complex* antennas, int stride, int count);

private:
    void draw_next();

    const Scene& scene_;
    Random random_;
    std::int64_t samples_left_ = 0;
    bool lowered_ = false;
};

} // namespace gr::sparseais::ais
