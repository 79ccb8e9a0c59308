// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/slicer.h"

#include "ais/protocol/frame.h"
#include "ais/protocol/oddity.h"
#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {
namespace {

// Eb/N0 as a ratio (9.5 dB), below which slicing fails more often than it saves a trellis.
constexpr float least_snr = 9;
// N0/Eb (8 dB). Above it a right CRC could be luck, and the trellis must weigh the paths.
constexpr float most_noise = 0.15f;

} // namespace

Detection Slicer::detect(const Candidate& candidate)
{
    const Sync& sync = candidate.sync;
    if (sync.blind || !(sync.snr() > least_snr))
        return {};
    window_.open(candidate);
    constexpr int bits = first_try_bits / lanes * lanes - preamble_bits;
    symbols_.resize(1 + bits);
    symbols_[0] = sync.preamble().back();
    slice(window_.through(first_try_bits) + preamble_samples, bits, &symbols_[1]);
    auto payload = deframe(symbols_.data(), symbols_.size());
    if (!payload || oddity_cost(*payload) > 0)
        return {};
    Symbols symbols = sync.frame(*payload);
    fit_.run(window_, symbols, window_.shape(), 2, candidate.noise);
    if (fit_.noise() > most_noise)
        return {};
    return {fit_.burst(window_, std::move(symbols), std::move(*payload))};
}

} // namespace gr::sparseais::ais
