// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simulation/interference.h"
#include "simulation/propagation.h"
#include "simulation/traffic.h"

namespace gr::sparseais::ais {

/// A scene as a stream of samples per antenna. The samples do not depend on how they are read.
class Simulator {
public:
    /// Throws std::invalid_argument, naming the setting, if the scene cannot be simulated.
    explicit Simulator(const Scene& scene);
    Simulator(const Simulator&) = delete;

    /// Writes up to `count` samples for each antenna; fewer only at the end of the scene.
    /// Appends to `sent` each transmission no later than its first sample.
    std::size_t read(Complex* const* antennas, std::size_t count, std::vector<Transmission>& sent);

    /// Raises or lowers every burst that has yet to start. The noise stays as it is.
    void set_ebn0_db(double ebn0_db);

    const Scene& scene() const { return scene_; }
    /// Each antenna's error in gain and phase.
    const Samples& gains() const { return gains_; }
    /// Variance per sample. It is set so that the strongest ship stays well inside ±1.
    double noise_power() const { return noise_power_; }

private:
    struct OnAir {
        Envelope envelope;
        /// From sample `first` until `end`.
        Ramp points, turns;
        std::int64_t first, end;
        Samples response;
    };

    void key_up(const Transmission& sent);
    Samples response(char channel, double ebn0_db, double bearing_deg) const;
    void add_to_block(const Samples& response, int first, int count);
    bool render_block(std::vector<Transmission>& sent);

    const Scene scene_;
    const std::unique_ptr<Traffic> traffic_;
    Propagation propagation_;
    Random channel_random_;
    const Random noise_random_;
    Samples gains_;
    double noise_power_;
    double level_change_db_ = 0;
    std::vector<OnAir> on_air_;
    std::vector<std::pair<ForeignSignal, Samples>> foreign_;
    GainSteps gain_steps_;
    /// One antenna after another.
    Samples block_, burst_;
    std::int64_t block_end_ = 0;
    int block_size_ = 0, block_read_ = 0;
};

} // namespace gr::sparseais::ais
