// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/burst.h"
#include "ais/frontend/input_totals.h"

#include <memory>
#include <optional>
#include <string>

namespace gr::sparseais::ais {

namespace memory {
class ShipMemory;
}

constexpr double min_sample_rate = 24e3, max_sample_rate = 64e6;
constexpr int max_antennas = 16;

/// Throws std::invalid_argument if a limit is passed or the band holds no channel.
void check_receiver_limits(double sample_rate, double centre_hz, int antennas);

/// Samples in, bursts out, nearly in order of arrival. The bursts do not depend on how the samples
/// are divided among calls.
class Receiver {
public:
    /// Throws as `check_receiver_limits` does. Without `ships`, each burst is decoded by itself.
    /// They must outlast the receiver.
    Receiver(double sample_rate, double centre_hz, int antennas = 1,
             memory::ShipMemory* ships = nullptr);
    ~Receiver();

    /// `antennas[a]` points at `count` samples.
    void process(const Complex* const* antennas, std::size_t count, std::vector<Burst>& found);
    /// Gives out all that it holds, as at the stream's end. Times go on counting afterwards.
    void flush(std::vector<Burst>& found);
    /// Flushes, and takes later samples to have this centre, which may leave it no channel.
    void retune(double centre_hz, std::vector<Burst>& found);

    /// Of all antennas together.
    InputTotals input_totals() const;
    /// The noise within one bit rate of a channel, once it is known.
    std::optional<double> noise_dbfs() const;
    /// How far the ships' carriers lie above nominal, once one has been heard.
    std::optional<double> ppm() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Searches one burst's samples afresh, ignoring its payload. Gives every burst found there:
/// the burst itself first, decoded or not, then any that lay under it.
std::vector<Burst> redemodulate(const Burst& burst);

} // namespace gr::sparseais::ais
