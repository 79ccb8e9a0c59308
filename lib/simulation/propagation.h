// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simulation/random.h"

#include <gnuradio/sparseais/scene.h>

#include <unordered_map>

namespace gr::sparseais::ais {

/// What the way from each ship does from burst to burst: its slow fading and its echo.
class Propagation {
public:
    /// `scene` must outlive this.
    explicit Propagation(const Scene& scene);

    /// In the order of sending.
    void apply(Transmission& sent);

private:
    const Scene& scene_;
    Random fading_, echoes_;
    /// By MMSI.
    std::unordered_map<std::uint32_t, int> introduced_;
};

} // namespace gr::sparseais::ais
