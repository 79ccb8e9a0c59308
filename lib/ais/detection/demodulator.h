// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/path_list.h"
#include "ais/detection/reading.h"
#include "ais/acquisition/synchroniser.h"
#include "ais/detection/waveform_fit.h"

#include <memory>

namespace gr::sparseais::ais {

/// Reads the burst that follows a preamble.
class Demodulator {
public:
    enum class Result { read, no_burst, more_samples };

    /// Samples from a preamble's start that the first try needs: one slot.
    static constexpr int first_need = (slot_bits - 4) * samples_per_bit;

    Demodulator();

    /// `available` samples follow `stream`. After `more_samples`, try again with `need()`.
    Result read(Input stream, int available, const Sync& sync, Reading& reading);
    /// Samples that have been stored may have lost their noise, but not the errors that it made.
    void assume_noise(float density) { assumed_noise_ = density; }
    /// Tells noise from interference. As Burst::noise_power, or 0 if unknown.
    void set_noise_floor(float density) { noise_floor_ = density; }
    int need() const { return need_; }

    /// Fits the waveform again, to samples that have since been cleared of other bursts.
    /// `stream` points at `reading.first`.
    void refit(Input stream, Reading& reading);
    Trellis& idle_trellis() { return *rival_; }

private:
    Shape begin(Input stream, const Sync& sync);
    void bring_in(int bits);
    float fitted_noise() const;
    float trusted_snr() const;
    void restore_preamble();
    Complex starting_phase(const Shape& shape) const;
    bool read_plainly(const Shape& shape, Reading& reading);
    Result read_coherently(Shape shape, Reading& reading);
    Result read_roughly(Input stream, Sync sync, Reading& reading);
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
    float amplitude_ = 0, assumed_noise_ = 0, noise_floor_ = 0;
    /// Whether samples are brought in with their level evened out.
    bool limiting_ = false;
    Symbols preamble_, symbols_;
    Sync sync_;
    std::unique_ptr<Trellis> trellis_, rival_;
    PathList list_;
    WaveformFit fit_;
};

} // namespace gr::sparseais::ais
