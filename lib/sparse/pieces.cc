// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/pieces.h"

#include "sparse/piece_choice.h"

#include <algorithm>

namespace gr::sparseais::sparse {
namespace {

using std::size_t;
using Exact = std::complex<double>;

// These constants are part of the stored format.
constexpr int first_level = 36;
constexpr int max_level = 255;
/// The real part of a share says which atom is likelier, so it is kept finely.
constexpr float share_real_unit = 1.f / 16;
constexpr float share_imag_unit = 1.f / 5;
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

/// The bias keeps the angle of next to nothing from depending on rounding.
double angle(Exact value) { return std::arg(value + 1e-9); }

Exact inner(const Complex* a, const Complex* b)
{
    Exact sum;
    for (size_t n = 0; n < piece_length; ++n)
        sum += std::conj(Exact(a[n])) * Exact(b[n]);
    return sum;
}

/// The phase of an atom half a sample beyond its entry `edge`, going on from its entry `within`.
double phase_beyond(const Complex* atom, size_t edge, size_t within)
{
    return angle(atom[edge]) + angle(Exact(atom[edge]) * std::conj(Exact(atom[within]))) / 2;
}

/// Follows the weights from piece to piece, alike for the encoder and the decoder.
struct WeightTrack {
    const Pieces& code;
    int level = first_level;
    double end_phase = 0;

    double phase_step() const { return 2 * pi / (1 << code.phase_bits); }
    double expected_phase(const Complex* atom) const
    {
        return end_phase - phase_beyond(atom, 0, 1);
    }

    Complex advance(const Pieces::Piece& piece, const Complex* atom)
    {
        level = std::clamp(level + piece.level * code.level_step, 0, max_level);
        const double phase = expected_phase(atom) + piece.phase * phase_step();
        end_phase = phase + phase_beyond(atom, piece_length - 1, piece_length - 2);
        return Complex(std::polar(amplitude_of_db(level / 2.0), phase));
    }
};

/// The unit part of `rival` at right angles to `atom`, once it is turned to agree with `atom`.
Waveform difference(const Complex* atom, const Complex* rival)
{
    const Exact overlap = inner(atom, rival);
    const Exact scale = std::polar(1 / std::sqrt(1.001 - std::norm(overlap)), -angle(overlap));
    Waveform part;
    for (size_t n = 0; n < piece_length; ++n)
        part.push_back(Complex(scale * (Exact(rival[n]) - overlap * Exact(atom[n]))));
    return part;
}

/// The first two pieces hold a ramp, and the last two an overlap and a ramp, so their weights do
/// not follow from the ones before.
bool is_at_end(size_t piece, size_t count) { return piece < 2 || piece + 2 >= count; }

/// Transfers the variance of one field of the pieces, in dB.
int transfer_spread(Coder& coder, const std::vector<Pieces::Piece>& pieces,
                    int Pieces::Piece::*field)
{
    double sum = 0.01;
    for (size_t k = 2; k + 2 < pieces.size(); ++k)
        sum += std::abs(pieces[k].*field);
    const int db =
        std::lrint(20 * std::log10(0.2 + 1.2 * sum / std::max<size_t>(pieces.size(), 1)));
    return 2 * coder.bits(std::clamp(db / 2 + 4, 0, 15), 4) - 8;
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

Pieces::Pieces(const Waveform& samples, const Dictionary& dictionary, float noise)
    : pieces(piece_count(samples.size()))
{
    const Waveform cut = cut_pieces(samples);
    const Columns<Complex> signals{cut.data(), piece_length, pieces.size()};
    // Halving the rate halves the noise. A weight is kept about as finely as it is known.
    noise /= 2;
    const float energy = simd<float>().dot(reals(cut.data()), reals(cut.data()), 2 * cut.size());
    const double snr_db = 10 * std::log10(energy / pieces.size() / noise);
    const bool is_weak = snr_db < 25;
    phase_bits = is_weak ? 5 : 6;
    level_step = snr_db < 21 ? 4 : is_weak ? 2 : 1;
    const size_t joined = std::max<size_t>(pieces.size(), 2) - 2;
    const auto choices = choose_atoms(signals, dictionary, is_weak ? 24 : 1, joined);

    WeightTrack track{*this};
    for (size_t k = 0; k < pieces.size(); ++k) {
        Piece& piece = pieces[k];
        const auto [index, weight] = choices[k].best;
        const Complex* atom = dictionary.atoms()[index];
        piece.atom = index;
        const double level = std::clamp<double>(40 * std::log10(std::abs(weight)), 0, max_level);
        const double change = (level - track.level) / level_step;
        piece.level = std::abs(change) < 0.9 ? 0 : std::lrint(change);
        const double turn = std::remainder(std::arg(weight) - track.expected_phase(atom), 2 * pi);
        piece.phase = std::lrint(turn / track.phase_step());
        track.advance(piece, atom);

        // The preamble and the last ramp hold no data, and odds of e^10 leave no doubt.
        constexpr size_t preamble_pieces = 5;
        const bool holds_data = k >= preamble_pieces && k + 1 < pieces.size();
        if (!holds_data || choices[k].rival < 0 || choices[k].lead > 10 * noise || !track.level)
            continue;
        const Waveform part = difference(atom, dictionary.atoms()[choices[k].rival]);
        const Exact share = inner(part.data(), signals[k]) / Exact(weight);
        if (!(std::abs(share) < 4))
            continue;
        piece.rival = choices[k].rival;
        piece.share =
            Steps(Complex(share.real() / share_real_unit, share.imag() / share_imag_unit));
        doubtful_.push_back(k);
    }
    std::sort(doubtful_.begin(), doubtful_.end(),
              [&](size_t a, size_t b) { return choices[a].lead < choices[b].lead; });
}

bool Pieces::drop_rival()
{
    if (doubtful_.empty())
        return false;
    pieces[doubtful_.back()].rival = -1;
    doubtful_.pop_back();
    return true;
}

void Pieces::transfer(Coder& coder, const Dictionary& dictionary, size_t length)
{
    require_intact(dictionary.atoms().length == piece_length);
    pieces.resize(piece_count(length));
    level_step = 1 + coder.bits(level_step - 1, 2);
    phase_bits = 4 + coder.bits(phase_bits - 4, 2);
    const int level_db = transfer_spread(coder, pieces, &Piece::level);
    const int phase_db = transfer_spread(coder, pieces, &Piece::phase);
    const bool has_rivals = coder.flag(
        std::any_of(pieces.begin(), pieces.end(), [](const Piece& p) { return p.rival >= 0; }));
    for (size_t k = 0; k < pieces.size(); ++k) {
        Piece& piece = pieces[k];
        piece.atom = dictionary.transfer(coder, piece.atom);
        const bool is_free = is_at_end(k, pieces.size());
        piece.level = is_free && k + 2 != pieces.size()
                          ? coder.integer(piece.level, level_step > 2 ? 2 : 3)
                          : coder.gaussian(piece.level, level_db);
        piece.phase =
            is_free ? coder.bits(piece.phase, phase_bits) : coder.gaussian(piece.phase, phase_db);
        require_intact(std::abs(piece.level) <= max_level);
        if (has_rivals && coder.flag(piece.rival >= 0, 192)) {
            piece.rival = dictionary.transfer(coder, piece.rival);
            piece.share.real = 4 + coder.gaussian(piece.share.real - 4, 6);
            piece.share.imag = coder.gaussian(piece.share.imag, -3);
        }
    }
}

Waveform Pieces::rebuild(const Dictionary& dictionary, size_t length) const
{
    Waveform padded = padded_zeros(length);
    WeightTrack track{*this};
    for (size_t k = 0; k < pieces.size(); ++k) {
        const Piece& piece = pieces[k];
        const Complex* atom = dictionary.atoms()[piece.atom];
        const Complex weight = track.advance(piece, atom);
        Complex* out = &padded[reach + 2 * piece_start(k, length)];
        for (size_t n = 0; n < piece_length; ++n)
            out[2 * n] = weight * atom[n];
        if (piece.rival < 0)
            continue;
        const Waveform part = difference(atom, dictionary.atoms()[piece.rival]);
        const Complex share(piece.share.real * share_real_unit, piece.share.imag * share_imag_unit);
        for (size_t n = 0; n < piece_length; ++n)
            out[2 * n] += weight * share * part[n];
    }
    for (size_t n = 1; n < length; n += 2)
        padded[reach + n] = between(&padded[reach + n]);
    return {padded.begin() + reach, padded.begin() + reach + length};
}

} // namespace gr::sparseais::sparse
