// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/frontend/steady_spectrum.h"

namespace gr::sparseais::ais {

/// Finds the steady carriers in one channel of one antenna, follows them, and takes them out.
class SpurCanceller {
public:
    /// The `count` newest samples, which must follow `SteadySpectrum::size` that can be read.
    void process(Output samples, int count);

    /// Of what it has left.
    const SteadySpectrum& spectrum() const { return spectrum_; }

private:
    /// A Kalman filter for the carrier's complex amplitude and its rate of change. It learns most
    /// between bursts, so that it takes next to nothing of one.
    struct Spur {
        explicit Spur(const SteadySpectrum::Line& line);
        void take_out(Output samples, int count, Planar& carrier);

        double frequency, turns = 0;
        /// Whatever is stronger than this is a ship. If the carrier grows, it is found anew.
        double most_power;
        Complex amplitude = 0, last_surprise = 0;
        /// Of its line, which sets how fast its phase may wander.
        double width_hz = 0.01;
        /// Covariance of amplitude (a) and its change per sample (c).
        double aa, ac = 0, cc;
        /// Samples since it last stood out, and those for which it must still prove itself.
        int faint_for = 0, on_trial_for;
        bool refuted = false;
    };
    void search(Input latest);

    std::vector<Spur> spurs_;
    SteadySpectrum spectrum_;
    Planar carrier_, spare_;
    int until_look_ = SteadySpectrum::size;
};

} // namespace gr::sparseais::ais
