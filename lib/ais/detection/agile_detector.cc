// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/agile_detector.h"

#include "ais/acquisition/preamble_match.h"
#include "ais/detection/frame_search.h"

namespace gr::sparseais::ais {
namespace {

// Eb/N0 as a ratio (9 dB): a loose tracker gives away some 3 dB.
constexpr float least_snr = 8, tracker_loss = 2;
// It follows a carrier that moves by 200 Hz in a bit.
constexpr Tracking loose{0.1f, 0.04f, 0.02f, 1, 0.09f, 0.01f};
// Coherent synchronisation may have slipped by this many bits, either way.
constexpr int slip_back_bits = 4, slip_on_bits = 16;
constexpr float most_preamble_faults = 3;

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
        change += square(powers[bit] - powers[bit - lag]);
        level += square(powers[bit] + powers[bit - lag]);
    }
    return level / change;
}

} // namespace

bool AgileDetector::resynchronise(Candidate& candidate)
{
    constexpr int starts = slip_back_bits + slip_on_bits, steps = starts + preamble_bits;
    Sync& sync = candidate.sync;
    sync.at -= in_samples(slip_back_bits);
    window_.open(candidate, BurstWindow::Level::limited);
    trellis_->start({1}, window_.shape(), 1, loose);
    trellis_->advance(window_.through(steps), steps);
    Symbols symbols;
    trellis_->trace(steps - 1, trellis_->best_state(steps - 1), symbols);
    const PreambleMatch match = match_preamble(symbols, starts);
    match.adopt(sync, 0);
    return match.faults <= most_preamble_faults;
}

Detection AgileDetector::detect(Candidate candidate)
{
    const Sync& sync = candidate.sync;
    if (sync.blind)
        return {};
    const float snr =
        envelope_snr(candidate.stream + (std::lround(sync.at) + preamble_samples), sync.carrier);
    if (!(snr > least_snr) || !resynchronise(candidate))
        return {};
    window_.open(candidate, BurstWindow::Level::limited);
    Shape shape = window_.shape();
    trellis_->start(sync.preamble(), shape, window_.starting_phase(sync, shape), loose);
    const BestPath best = follow_frame(*trellis_, window_);
    if (!best.payload || !is_sure(*trellis_, best, snr / tracker_loss))
        return Detection::wait_for(best.need);
    Symbols symbols = sync.frame(*best.payload);

    const int last = std::min(symbols.size(), best.symbols.size()) - 1;
    for (int step = preamble_bits; step < last; ++step)
        shape.carrier += trellis_->shape_at(step).carrier / (last - preamble_bits);
    window_.open(candidate);
    fit_.run(window_, symbols, shape, 2, candidate.noise);
    return {fit_.burst(window_, std::move(symbols), *best.payload)};
}

} // namespace gr::sparseais::ais
