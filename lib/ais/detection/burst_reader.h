// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/beamformer.h"
#include "ais/acquisition/blind_lock.h"
#include "ais/detection/pair_reader.h"
#include "ais/acquisition/preamble_scan.h"

#include <functional>

namespace gr::sparseais::ais {

/// Reads the burst at a trigger from one or more antennas.
class BurstReader {
public:
    using Result = Demodulator::Result;
    /// Decides whether a preamble is worth reading.
    using Judge = std::function<bool(const Sync&)>;

    /// Samples before a trigger that must be there, and after it for the first try.
    static constexpr int before = 40 * samples_per_bit;
    static constexpr int first_need =
        BlindLock::reach_bits * samples_per_bit + Demodulator::first_need;

    /// `antennas` point at the trigger, from which the reading's positions count. `noise_powers`
    /// is per antenna, or empty. After `more_samples`, try again with `need()`.
    Result read(const std::vector<Input>& antennas, int available, const Trigger& trigger,
                const std::vector<float>& noise_powers, const Judge& judge, Reading& reading);
    /// The same where a burst is suspected but its preamble may be buried. Much slower.
    Result dig(const std::vector<Input>& antennas, int available,
               const std::vector<float>& noise_powers, Reading& reading);
    void assume_noise(float density) { demodulator_.assume_noise(density); }
    void set_noise_floor(float density) { demodulator_.set_noise_floor(density); }
    int need() const { return demodulator_.need(); }

    /// Tries two failed readings together. Positions count from `antennas`, which hold both.
    std::optional<Reading> read_pair(const std::vector<Input>& antennas, int available,
                                     PairReader::Pair pair);

    /// Fits a decoded burst again. `antennas` point at `reading.first`.
    void refit(const std::vector<Input>& antennas, Reading& reading);
    /// `antennas` point at `reading.first`.
    void add_edges(const std::vector<Input>& antennas, Reading& reading);

private:
    using Lock = std::function<Sync(Input)>;
    Result read_beams(const std::vector<Input>& antennas, int available, const Trigger& trigger,
                      const std::vector<float>& noise_powers, const Lock& lock, Reading& reading);
    Sync synchronise(Input guess, const Trigger& trigger);
    Input listen(const std::vector<Input>& antennas, const Weights& beam, int available);
    Weights towards_preamble(const std::vector<Input>& antennas, const Trigger& trigger);

    Synchroniser synchroniser_;
    BlindLock blind_lock_;
    Demodulator demodulator_;
    PairReader pair_reader_;
    Beamformer beamformer_;
    std::vector<Input> earlier_;
    Planar combined_, preamble_;
};

} // namespace gr::sparseais::ais
