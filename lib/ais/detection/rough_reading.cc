// SPDX-License-Identifier: GPL-3.0-or-later
// The demodulator's last resort. A transmitter whose frequency is still settling, or a gain that
// jumps, defeats a steady tracker however strong the burst.
#include "ais/detection/demodulator.h"
#include "ais/protocol/plausibility.h"
#include "ais/acquisition/preamble_match.h"

namespace gr::sparseais::ais {
namespace {

/// Eb/N0 by the ripple of a burst's envelope, which another burst raises and no phase error does.
float envelope_snr(Input data, double carrier)
{
    constexpr int bits = 168, lag = 3;
    const Complex turn = std::polar<float>(1, -2 * pi * carrier);
    double powers[bits], change = 0, level = 0;
    for (int bit = 0; bit < bits; ++bit) {
        const Input at = data + in_samples(bit);
        powers[bit] = std::norm(at[0] + turn * (at[1] + turn * (at[2] + turn * at[3])));
    }
    for (int bit = lag; bit < bits; ++bit) {
        change += std::pow(powers[bit] - powers[bit - lag], 2);
        level += std::pow(powers[bit] + powers[bit - lag], 2);
    }
    return level / change;
}

} // namespace

/// `no_burst` leaves the reading as it was.
Demodulator::Result Demodulator::read_roughly(Input stream, Sync sync, Reading& reading)
{
    const float snr =
        envelope_snr(stream + (std::lround(sync.at) + preamble_samples), sync.carrier);
    if (!(snr > 8))
        return Result::no_burst;
    const Tracking loose{0.1f, 0.04f, 0.02f, 1, 0.09f, 0.01f};
    limiting_ = true;
    // Coherent synchronisation may have slipped by whole bits.
    constexpr int earliest = 4, starts = 20, probe_steps = starts + preamble_bits;
    sync.at -= in_samples(earliest);
    Shape shape = begin(stream, sync);
    bring_in(probe_steps);
    trellis_->start({1}, shape, 1, loose);
    trellis_->advance(samples_.data(), probe_steps);
    trellis_->trace(probe_steps - 1, trellis_->best_state(probe_steps - 1), symbols_);
    const PreambleMatch match = match_preamble(symbols_, starts);
    sync.at += in_samples(match.start);
    sync.first_symbol = match.first_symbol;
    sync.first_training_bit = match.first_training_bit;

    shape = begin(stream, sync);
    bring_in(preamble_bits);
    trellis_->start(preamble_, shape, starting_phase(shape), loose);
    std::optional<Payload> payload;
    const bool ended = match.faults > 3 || follow_to_end(payload);
    limiting_ = false;
    if (!payload || !plausible(*payload))
        return ended ? Result::no_burst : Result::more_samples;
    const Symbols symbols = frame_symbols(*payload, sync.first_symbol, sync.first_training_bit);
    const int count = std::min(symbols.size(), symbols_.size());
    if (!sure_of_best_path(count, snr / 2))
        return Result::no_burst;

    for (int step = preamble_bits; step < count - 1; ++step)
        shape.carrier += trellis_->shape_at(step).carrier / (count - 1 - preamble_bits);
    begin(stream, sync);
    bring_in(symbols.size());
    fit_.run(samples_.data(), symbols, shape, 2);
    reading.symbols = symbols;
    reading.payload = std::move(*payload);
    reading.drowned = false;
    describe(reading);
    return Result::read;
}

} // namespace gr::sparseais::ais
