// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/path_list.h"
#include "ais/synchroniser.h"
#include "ais/waveform_fit.h"

#include <memory>

namespace gr::sparseais::ais {

/// One burst as read from a stream. Positions count samples from the stream pointer given.
struct Reading {
    /// Empty unless the CRC held.
    Payload payload;
    /// The best guess, even if the CRC failed.
    Symbols symbols;
    double at = 0;
    /// In turns per sample.
    double carrier = 0;
    float h = nominal_h, bt = nominal_bt;
    float amplitude = 0;
    /// N0/Eb, with interference counted as noise.
    float noise = 0;
    /// The fitted waveform, from the sample nearest `at`.
    std::int64_t first = 0;
    Planar waveform;

    bool decoded() const { return !payload.empty(); }
};

/// Reads the burst that follows a preamble.
class Demodulator {
public:
    enum class Result { read, no_burst, more_samples };

    /// Samples from a preamble's start that the first try needs: one slot.
    static constexpr int first_need = (slot_bits - 4) * samples_per_bit;

    Demodulator();

    /// `available` samples follow `stream`. After `more_samples`, try again with `need()`.
    Result read(Input stream, int available, const Sync& sync, Reading& reading);
    int need() const { return need_; }

    /// Fits the waveform again, to samples that have since been cleared of other bursts.
    void refit(Input stream, Reading& reading);

private:
    void bring_in(int bits);
    Complex starting_phase(const Shape& shape) const;
    bool follow_to_end(std::optional<Payload>& payload);
    bool sure_of_best_path(int symbol_count, float snr) const;
    std::optional<Payload> second_look(Symbols& symbols);
    void describe(Reading& reading) const;

    /// The burst's samples at unit amplitude, with the preamble's carrier removed.
    Planar samples_;
    Input stream_{};
    int available_ = 0, need_ = 0;
    std::int64_t first_ = 0;
    double carrier_ = 0;
    float amplitude_ = 0;
    Symbols preamble_, symbols_;
    Planar clean_preambles_[2][2];
    Input clean_preamble_{};
    std::unique_ptr<Trellis> trellis_, rival_;
    PathList list_;
    WaveformFit fit_;
};

} // namespace gr::sparseais::ais
