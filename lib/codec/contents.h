// SPDX-License-Identifier: GPL-3.0-or-later
// What a code's bytes hold. This and contents.cc are the stored format: nothing in them may change
// its meaning. What to keep, and how finely, is the choice of encode.cc.
#pragma once

#include "codec/code.h"
#include "sparse/gain_track.h"
#include "sparse/pieces.h"
#include "sparse/residual.h"

namespace gr::sparseais::codec {

enum class Kind { remodulated, unpredicted, pieces_and_residual, pieces, paper, message, count };

/// Powers are in quarters of a dB, from -300 to 300 dB.
constexpr int max_quarter_db = 1200;
constexpr float h_unit = 1.f / 2048;
constexpr float bt_unit = 1.f / 200;
constexpr int max_h_steps = 512;
constexpr int max_bt_steps = 70;

/// All but the waveform.
struct Header {
    Kind kind = Kind::unpredicted;
    bool collided = false;
    /// Discriminator audio gives neither.
    std::optional<int> offset_tenth_hz;
    std::optional<int> snr_tenth_db;
    int noise_quarter_db = 0;

    ais::Payload payload;
    /// Which of the four preambles was sent.
    int preamble = 0;
    /// From nominal.
    int h_steps = 0;
    int bt_steps = 0;

    std::vector<sparse::Steps> response;
    int response_variance_quarter_db = 0;
    int response_step_quarter_db = 0;

    bool has_message() const { return kind <= Kind::pieces_and_residual || kind == Kind::message; }

    void transfer(sparse::Coder& coder);
    /// Sets every field of `burst` that the header holds.
    void describe(ais::Burst& burst) const;
    sparse::Reference reference() const;
};

/// Five of the paper's atoms.
struct PaperCode {
    static constexpr std::size_t nonzero = 5;
    static constexpr float weight_unit = 1.f / 16;

    int preamble = 0;
    std::vector<int> atoms;
    std::vector<int> weights;

    void transfer(sparse::Coder& coder, const sparse::Dictionary& dictionary);
    ais::Samples rebuild(const sparse::Dictionary& dictionary) const;
};

struct Contents {
    Header header;
    std::size_t length = 0;
    /// The unit of everything below.
    int step_quarter_db = 0;
    sparse::GainTrack gain;
    sparse::Pieces pieces;
    sparse::Residual residual;
    PaperCode paper;

    bool uses_dictionary() const
    {
        return header.kind >= Kind::pieces_and_residual && header.kind <= Kind::paper;
    }
    bool has_residual() const { return header.kind <= Kind::pieces_and_residual; }

    /// What follows the header.
    void transfer_waveform(sparse::Coder& coder, const sparse::Dictionary* dictionary);
    ais::Samples rebuild(const sparse::Dictionary* dictionary) const;
};

/// `preamble` is from 0 to 3.
ais::Symbols preamble_symbols(int preamble);

} // namespace gr::sparseais::codec
