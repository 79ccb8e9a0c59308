// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/frontend/spur_canceller.h"

#include "ais/burst.h"
#include "dsp/vector_ops.h"

#include <boost/range/algorithm_ext/erase.hpp>

#include <utility>

namespace gr::sparseais::ais {
namespace {

constexpr std::size_t most_spurs = 6;
// Longer than any burst: only a spur keeps its phase from one to the next.
constexpr int trial_samples = in_samples(6 * slot_bits);
// A spur's power may grow so many times before it counts as another.
constexpr float most_growth = 4;
// The error of a line's frequency, a tenth of a bin.
constexpr double line_error_hz = 15;
// A carrier that makes up this share of all that is left has jumped, stopped or come back.
constexpr double jump_share = 0.8;
// A burst's power is crowded into this fraction of the band.
constexpr double burst_share = 1.0 / 8;
// The widths of line that it can follow, and the share by which each stretch may change the width.
constexpr double least_width_hz = 1e-6, most_width_hz = 10, width_agility = 0.2;
// A line 1 Hz wide drifts by about this much in a second.
constexpr double drift_hz = 20;
constexpr double forgotten_after_s = 10;
// Looks lie further apart than a burst lasts, but for the first few.
constexpr double look_interval_s = 0.2, first_look_interval_s = 0.04;

/// In radians per sample.
constexpr double of_hertz(double hz) { return 2 * pi * hz / burst_rate; }

} // namespace

SpurCanceller::Spur::Spur(const SteadySpectrum::Line& line)
    : frequency(line.frequency), most_power(most_growth * line.power), aa(line.power),
      cc(line.power * square(of_hertz(line_error_hz))), on_trial_for(trial_samples)
{
}

void SpurCanceller::Spur::take_out(Output samples, int count, Planar& carrier)
{
    const Output wave = carrier.resize(count);
    std::fill_n(wave.re, round_up(count), 1.0f);
    std::fill_n(wave.im, round_up(count), 0.0f);
    rotate(wave, count, turns, frequency, wave);
    add_scaled(wave, count, -amplitude, samples);
    const Complex error = correlate(samples, wave, count) / static_cast<float>(count);
    const double missed = std::norm(error),
                 rest = correlate(samples, samples, count).real() / count;
    const bool jumped = missed > jump_share * rest && std::norm(amplitude + error) < most_power;
    aa += jumped * missed;
    const double doubt =
        std::max(rest - jumped * missed, 1e-6 * rest) / (burst_share * count) + 1e-37;

    refuted = on_trial_for > 0 && missed > std::norm(amplitude + error) + 2 * doubt;
    on_trial_for = std::max(0, on_trial_for - count);

    // Errors that resemble the last mean that it lags, so the carrier is less steady than thought.
    const Complex surprise = error / static_cast<float>(std::sqrt(aa + doubt));
    const float lag = (surprise * std::conj(std::exchange(last_surprise, surprise))).real();
    width_hz = std::clamp(width_hz * (1 + width_agility * std::clamp(lag, -2.0f, 2.0f)),
                          least_width_hz, most_width_hz);

    const double to_amplitude = aa / (aa + doubt), to_change = ac / (aa + doubt);
    const Complex correction = error * static_cast<float>(to_amplitude);
    add_scaled(wave, count, -correction, samples);
    amplitude += correction;
    cc -= to_change * ac;
    ac *= 1 - to_amplitude;
    aa *= 1 - to_amplitude;

    const double power = std::norm(amplitude);
    const double turning = to_change * (error * std::conj(amplitude)).imag() / (power + aa + 1e-37);
    // The new frequency counts from the middle of this stretch.
    turns += count * (frequency + turning / (4 * pi));
    turns -= std::floor(turns);
    frequency += turning / (2 * pi);

    aa += count * (2 * ac + count * cc + power * of_hertz(width_hz));
    ac += count * cc;
    cc += power * square(of_hertz(drift_hz * std::sqrt(width_hz))) * count / burst_rate;
    faint_for = power > doubt ? 0 : faint_for + count;
}

void SpurCanceller::process(Output samples, int count)
{
    if (!count)
        return;
    for (Spur& spur : spurs_) {
        if (spur.on_trial_for)
            copy(samples, count, spare_.resize(count));
        spur.take_out(spur.on_trial_for ? spare_.data() : samples, count, carrier_);
    }
    boost::remove_erase_if(spurs_, [](const Spur& spur) {
        return spur.refuted || spur.faint_for > forgotten_after_s * burst_rate;
    });
    if ((until_look_ -= count) <= 0)
        search(samples + (count - SteadySpectrum::size));
}

void SpurCanceller::search(Input latest)
{
    spectrum_.look(latest);
    const auto line = spectrum_.line();
    if (line) {
        // A line beside a known spur means that it has been lost.
        boost::remove_erase_if(spurs_, [&](const Spur& spur) {
            return std::abs(std::remainder(spur.frequency - line->frequency, 1)) <
                   1.0 / SteadySpectrum::size;
        });
    }
    if (line && spurs_.size() < most_spurs) {
        spurs_.emplace_back(*line);
        spectrum_.clear();
    }
    until_look_ = burst_rate * (spectrum_.ready() ? look_interval_s : first_look_interval_s);
}

} // namespace gr::sparseais::ais
