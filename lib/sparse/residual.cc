// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/residual.h"

#include "sparse/scalar.h"

#include <algorithm>
#include <array>

namespace gr::sparseais::sparse {
namespace {

using Block = Residual::Block;
using BinPowers = std::array<float, block_size>;

// These constants and `variance_db` are part of the stored format.
constexpr int shapes = 3;
constexpr int max_level = 50;
constexpr int least_noise_db = -32;
constexpr int most_noise_db = 31;
constexpr int shape_db[shapes][block_size] = {
    {0,  0,  1,  2,  4,  6,  9,  13, 17, 22, 27, 30, 32, 33, 35, 38,
     41, 44, 46, 48, 50, 52, 53, 54, 55, 56, 57, 58, 59, 60, 60, 60},
    {0,  0,  0,  0,  1,  2,  4,  7,  10, 13, 16, 19, 21, 23, 25, 27,
     28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 40, 40, 40},
    {}};
constexpr int tilt_db[] = {0, 0, 0, 0, 0, 1, 2, 4, 6, 8, 9};
/// What adding a power that is k dB lower adds, in dB.
constexpr int sum_db[] = {3, 3, 2, 2, 1, 1, 1, 1, 1, 1, 0};

int step_db(bool tilted, int bin) { return tilted ? tilt_db[std::min(bin, 10)] : 0; }

/// Above the noise.
int excess_db(const Block& block, int bin)
{
    const int signal = 2 * block.level - 4 - shape_db[block.shape][bin];
    return block.level ? std::max(signal, 0) + sum_db[std::min(std::abs(signal), 10)] : 0;
}

int variance_db(const Residual& residual, const Block& block, int bin)
{
    return residual.noise_db + excess_db(block, bin) - step_db(residual.tilted, bin);
}

BinPowers steps(bool tilted)
{
    BinPowers sizes;
    for (std::size_t bin = 0; bin < block_size; ++bin)
        sizes[bin] = amplitude_of_db(step_db(tilted, bin));
    return sizes;
}

/// `powers` are in units of the noise.
int band_worth_keeping(const BinPowers& powers, int usual)
{
    // Beyond 12 kHz lie the neighbouring channels, and what clipping folds back.
    constexpr int channel_edge = 20;
    int band = usual;
    float gain = 0, best = 5;
    for (int bin = usual; bin < channel_edge; ++bin)
        if ((gain += powers[bin] - 2.5f) > best) {
            best = gain;
            band = bin + 1;
        }
    return band;
}

/// About what the block's bins cost under this model, in nats and less a constant.
float cost(const BinPowers& powers, const Block& block)
{
    static const auto inverse = [] {
        std::array<float, 2 * max_level + 1> table;
        for (std::size_t db = 0; db < table.size(); ++db)
            table[db] = 1 / power_of_db(db);
        return table;
    }();
    float sum = 0;
    for (int bin = 0; bin < block.band; ++bin) {
        const int db = excess_db(block, bin);
        sum += db * std::log(10.f) / 10 + powers[bin] * inverse[db];
    }
    return sum;
}

/// Starts from the last block's level and shape, which are the cheapest to name.
Block best_model(const BinPowers& powers, Block last)
{
    Block best = last;
    float least = cost(powers, last);
    const auto consider = [&](int level, int shape) {
        const Block model{last.band, std::clamp(level, 0, max_level), shape};
        const float naming = model.level ? 6 : 3, total = cost(powers, model) + naming;
        if (total < least) {
            least = total;
            best = model;
        }
    };
    consider(0, 0);
    constexpr int core = 5;
    float sum = 0;
    for (int bin = 0; bin < last.band; ++bin)
        sum += powers[bin] - 1;
    if (sum > 2) {
        const int level = std::lrint(2 + 5 * std::log10(sum / core));
        for (int shape = 0; shape < shapes; ++shape)
            for (int offset = -1; offset <= 1; ++offset)
                consider(level + offset - (shape == 2 ? 2 : 0), shape);
    }
    return best;
}

} // namespace

Residual::Residual(const Waveform& samples, int noise, int usual_band, bool tilt)
    : tilted(tilt), noise_db(std::clamp(noise, least_noise_db, most_noise_db)), band(usual_band)
{
    const Waveform spectra = to_local_cosines(samples);
    const BinPowers step = steps(tilted);
    const float noise_power = 2 * power_of_db(noise_db);
    bins.resize(spectra.size());
    Block block;
    for (std::size_t first = 0; first < spectra.size(); first += block_size) {
        BinPowers powers;
        for (std::size_t bin = 0; bin < block_size; ++bin)
            powers[bin] = power(spectra[first + bin]) / noise_power;
        block.band = band_worth_keeping(powers, band);
        block = best_model(powers, block);
        blocks.push_back(block);
        for (int bin = 0; bin < block.band; ++bin)
            bins[first + bin] = Steps(spectra[first + bin] / step[bin]);
    }
}

void Residual::transfer(Coder& coder, std::size_t length)
{
    tilted = coder.flag(tilted);
    noise_db = least_noise_db + coder.bits(noise_db - least_noise_db, 6);
    band = 1 + coder.bits(band - 1, 5);
    blocks.resize((length + block_size - 1) / block_size);
    bins.resize(blocks.size() * block_size);
    Block last;
    Steps* spectrum = bins.data();
    for (Block& block : blocks) {
        const bool is_wider = coder.flag(block.band > band, 224);
        block.band = is_wider ? band + 1 + coder.natural(block.band - band - 1, 1) : band;
        if (!coder.flag(block.level != last.level || block.shape != last.shape, 208)) {
            block.level = last.level;
            block.shape = last.shape;
        } else if (coder.flag(block.level > 0, 80)) {
            block.level = last.level + coder.integer(block.level - last.level, 2);
            block.shape = coder.flag(block.shape > 0) ? 1 + coder.flag(block.shape > 1, 192) : 0;
        }
        require_intact(block.band <= int(block_size) && block.level >= 0 &&
                       block.level <= max_level);
        for (int bin = 0; bin < block.band; ++bin) {
            const int variance = variance_db(*this, block, bin);
            spectrum[bin].real = coder.gaussian(spectrum[bin].real, variance);
            spectrum[bin].imag = coder.gaussian(spectrum[bin].imag, variance);
        }
        spectrum += block_size;
        last = block;
    }
}

Waveform Residual::rebuild(std::size_t length) const
{
    // The middle of each step: a centroid would pull every estimate towards the predictor's.
    const BinPowers step = steps(tilted);
    Waveform spectra(bins.size());
    for (std::size_t at = 0; at < bins.size(); ++at)
        spectra[at] = bins[at].value() * step[at % block_size];
    Waveform samples = from_local_cosines(spectra);
    samples.resize(length);
    return samples;
}

} // namespace gr::sparseais::sparse
