// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/band.h"
#include "ais/frontend/input_monitor.h"

#include <list>

namespace gr::sparseais::ais {

/// The bands that listen to one unbroken stream: one for each pair of channels in it, and, while
/// nothing is heard, scouts to either side in case the tuner is further off than a band reaches.
class BandSet {
public:
    /// The first sample lies `start_s` into the stream. `monitors` has one for each antenna.
    /// `ships` may be null.
    BandSet(const Tuning& tuning, double start_s, std::vector<InputMonitor>& monitors,
            TunerError& tuner, memory::ShipMemory* ships);

    /// Takes `count` samples of each antenna, of which the first `real` came from the radio.
    void process(const Complex* const* antennas, int count, int real, std::vector<Burst>& found);
    /// Gives out all that the bands hold.
    void finish(std::vector<Burst>& found);

    /// Where the last real sample ended.
    double now_s() const { return start_s_ + samples_ / tuning_.rate; }
    /// As Burst::noise_power, or 0 while unknown.
    float noise_density() const { return bands_.empty() ? 0 : bands_.front().noise_density(); }

private:
    void pass_on(const Band& band, std::vector<Burst>& found);
    void open_and_close(std::vector<Burst>& found);
    bool is_wanted(const Band& band, bool scouting) const;

    const Tuning tuning_;
    const double start_s_;
    std::vector<InputMonitor>& monitors_;
    TunerError& tuner_;
    memory::ShipMemory* ships_;
    /// The channels of each band, such as "AB" and "CD".
    std::vector<std::string> groups_;
    std::list<Band> bands_;
    std::uint64_t samples_ = 0;
    double worked_s_, heard_s_ = -INFINITY;
    /// Where the last message was found.
    double home_error_hz_ = 0;
    std::vector<Burst> fresh_;
    /// The last few messages, which two bands may both have heard.
    std::deque<std::pair<double, Payload>> recent_;
};

} // namespace gr::sparseais::ais
