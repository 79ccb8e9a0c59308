// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/pieces.h"

#include <algorithm>

namespace gr::sparseais::sparse {
namespace {

using std::size_t;

// These constants are part of the stored format.
constexpr int phase_bits = 6;
constexpr int max_level = 255;
/// Interpolates half way between samples, from the nearest pair outwards.
constexpr float half_band[] = {0.6133f, -0.1489f, 0.0439f, -0.0083f};
constexpr int reach = 2 * std::size(half_band);

size_t piece_count(size_t length) { return (length + 2 * piece_length - 1) / (2 * piece_length); }

/// At half the rate.
size_t piece_start(size_t piece, size_t length)
{
    const size_t left = piece_count(length) - piece, half = (length + 1) / 2;
    return left <= 2 && half >= left * piece_length ? half - left * piece_length
                                                    : piece * piece_length;
}

/// The half-band filter's sum over the samples at odd distances from `at`.
Complex between(const Complex* at)
{
    Complex sum;
    for (int k = 0; k < reach / 2; ++k)
        sum += half_band[k] * (at[2 * k + 1] + at[-2 * k - 1]);
    return sum;
}

Waveform padded_zeros(size_t length)
{
    return Waveform(round_up(length, 2 * piece_length) + 2 * reach);
}

} // namespace

Waveform cut_pieces(const Waveform& samples)
{
    Waveform padded = padded_zeros(samples.size()), cut;
    std::copy(samples.begin(), samples.end(), padded.begin() + reach);
    for (size_t piece = 0; piece < piece_count(samples.size()); ++piece) {
        const Complex* at = &padded[reach + 2 * piece_start(piece, samples.size())];
        for (size_t n = 0; n < piece_length; ++n, at += 2)
            cut.push_back(0.5f * (*at + between(at)));
    }
    return cut;
}

Pieces::Pieces(const Waveform& samples, const Dictionary& dictionary)
    : pieces(piece_count(samples.size()))
{
    const Waveform cut = cut_pieces(samples);
    const auto codes = dictionary.pursuit().code({cut.data(), piece_length, pieces.size()}, 1);
    for (size_t k = 0; k < pieces.size(); ++k) {
        const auto at = codes.starts[k];
        if (at == codes.starts[k + 1])
            continue;
        const Complex weight = codes.weights[at];
        pieces[k].atom = codes.atoms[at];
        pieces[k].level =
            std::lrint(std::clamp<float>(40 * std::log10(std::abs(weight)), 0, max_level));
        pieces[k].phase = std::lrint(std::arg(weight) / (2 * pi) * (1 << phase_bits));
    }
}

void Pieces::transfer(Coder& coder, const Dictionary& dictionary, size_t length)
{
    require_intact(dictionary.atoms().length == piece_length);
    pieces.resize(piece_count(length));
    int last = 48, order = 4;
    for (Piece& piece : pieces) {
        piece.atom = dictionary.transfer(coder, piece.atom);
        piece.phase = coder.bits(piece.phase, phase_bits);
        const int change = coder.integer(piece.level - last, order);
        piece.level = last += change;
        require_intact(last >= 0 && last <= max_level);
        order = std::abs(change) > 7 ? 2 : std::abs(change) > 2;
    }
}

Waveform Pieces::rebuild(const Dictionary& dictionary, size_t length) const
{
    Waveform padded = padded_zeros(length);
    for (size_t k = 0; k < pieces.size(); ++k) {
        const Piece& piece = pieces[k];
        const Complex weight(std::polar(amplitude_of_db(piece.level / 2.0),
                                        2 * pi * piece.phase / (1 << phase_bits)));
        for (size_t n = 0; n < piece_length; ++n)
            padded[reach + 2 * (piece_start(k, length) + n)] =
                weight * dictionary.atoms()[piece.atom][n];
    }
    for (size_t n = 1; n < length; n += 2)
        padded[reach + n] = between(&padded[reach + n]);
    return {padded.begin() + reach, padded.begin() + reach + length};
}

} // namespace gr::sparseais::sparse
