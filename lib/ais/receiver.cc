// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/receiver.h"

#include "ais/band_set.h"
#include "ais/block_buffer.h"

#include <cstdio>
#include <stdexcept>

namespace gr::sparseais::ais {
namespace {

// A block is short enough to stay in the cache, and to add no delay worth the name.
constexpr int most_block_samples = 2048;
constexpr double most_block_s = 0.007;
// Zeros for this long push the last samples through the filters.
constexpr double filter_delay_s = 0.006;

} // namespace

void check_receiver_limits(double rate, double centre_hz, int antennas)
{
    char text[200] = "";
    if (!(rate >= min_sample_rate && rate <= max_sample_rate))
        std::snprintf(text, sizeof text,
                      "the sample rate must be from %g kS/s to %g MS/s, not %g S/s",
                      min_sample_rate / 1e3, max_sample_rate / 1e6, rate);
    else if (antennas < 1 || antennas > max_antennas)
        std::snprintf(text, sizeof text, "the receiver takes 1 to %d antennas, not %d",
                      max_antennas, antennas);
    else if (channels_in_band(rate, centre_hz).empty())
        std::snprintf(text, sizeof text,
                      "no AIS channel (161.975 or 162.025 MHz) lies inside the band, "
                      "%.3f to %.3f MHz",
                      (centre_hz - rate / 2) / 1e6, (centre_hz + rate / 2) / 1e6);
    if (*text)
        throw std::invalid_argument(text);
}

struct Receiver::State {
    State(const Tuning& tuning, memory::ShipMemory* ships)
        : tuning(tuning), ships(ships),
          buffer(tuning.antennas,
                 std::min(most_block_samples, round_up(tuning.rate * most_block_s, 4 * lanes))),
          monitors(tuning.antennas), bands(std::in_place, tuning, 0, monitors, tuner, ships)
    {
    }

    auto into(std::vector<Burst>& found)
    {
        return [this, &found](const Complex* const* antennas, int real) {
            bands->process(antennas, buffer.block(), real, found);
        };
    }

    Tuning tuning;
    memory::ShipMemory* ships;
    BlockBuffer buffer;
    std::vector<InputMonitor> monitors;
    TunerError tuner;
    /// They start afresh with each unbroken stream.
    std::optional<BandSet> bands;
};

Receiver::Receiver(double sample_rate, double centre_hz, int antennas, memory::ShipMemory* ships)
{
    check_receiver_limits(sample_rate, centre_hz, antennas);
    state_ = std::make_unique<State>(Tuning{sample_rate, centre_hz, antennas}, ships);
}

Receiver::~Receiver() = default;

void Receiver::process(const Complex* const* antennas, std::size_t count, std::vector<Burst>& found)
{
    state_->buffer.push(antennas, count, state_->into(found));
}

void Receiver::flush(std::vector<Burst>& found) { retune(state_->tuning.centre_hz, found); }

void Receiver::retune(double centre_hz, std::vector<Burst>& found)
{
    State& s = *state_;
    for (int blocks = 2 + s.tuning.rate * filter_delay_s / s.buffer.block(); blocks > 0; --blocks)
        s.buffer.pad(s.into(found));
    s.bands->finish(found);
    s.tuning.centre_hz = centre_hz;
    const double now_s = s.bands->now_s();
    s.bands.emplace(s.tuning, now_s, s.monitors, s.tuner, s.ships);
}

InputTotals Receiver::input_totals() const
{
    InputTotals totals;
    for (const InputMonitor& monitor : state_->monitors)
        totals += monitor.totals();
    return totals;
}

std::optional<double> Receiver::noise_dbfs() const
{
    const float density = state_->bands->noise_density();
    return density > 0 ? std::optional(10 * std::log10(density / samples_per_bit)) : std::nullopt;
}

std::optional<double> Receiver::ppm() const { return state_->tuner.ppm(); }

} // namespace gr::sparseais::ais
