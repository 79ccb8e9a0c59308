// SPDX-License-Identifier: GPL-3.0-or-later
// The encoder's choices. They can be tuned without touching the stored format.
#include "ais/protocol/frame.h"
#include "codec/combine.h"
#include "codec/contents.h"
#include "codec/levels.h"

#include <algorithm>
#include <numeric>

namespace gr::sparseais::codec {
namespace {

using ais::Burst;
using ais::Samples;
using sparse::Dictionary;

/// The squared error of rounding as a share of the noise, and the bins that are always kept.
struct Fidelity {
    double error;
    int band;
    bool tilted;
};

/// Costs an estimate of time or phase 12% in error.
constexpr Fidelity for_measuring{0.25, 10, false};
/// Costs a later decoder under 0.2 dB.
constexpr Fidelity for_decoding{0.03, 10, true};
/// A weaker burst may lie up to 1 kHz to one side.
constexpr Fidelity for_separating{0.06, 12, true};

/// Below this Eb/N0 a decoded burst would often not decode again from the coarser code.
constexpr float marginal_snr_db = 8.5;
/// Second atoms are kept while the code stays within 90 bytes for one slot.
constexpr double dictionary_bytes_per_sample = 0.091;

/// NaN counts as the lower limit.
int whole(double value, int limit)
{
    return value > -limit ? std::lrint(std::min<double>(value, limit)) : -limit;
}

/// Rounds as a line of JSON does, so that a replay gives the same line. NaN counts as nominal.
int steps_from(float nominal, float value, float unit, int limit)
{
    const double per_unit = std::rint(1 / unit);
    const double steps = std::rint(value * per_unit) - std::rint(nominal * per_unit);
    return std::isnan(steps) ? 0 : whole(steps, limit);
}

int quarter_db(double power) { return whole(40 * std::log10(power), max_quarter_db); }

float peak_power(const Samples& values)
{
    float peak = 0;
    for (const auto value : values)
        peak = std::max(peak, sparse::power(value));
    return peak;
}

Samples in_steps(Samples values, int step_quarter_db)
{
    const float scale = sparse::amplitude_of_db(-step_quarter_db / 4.0);
    for (auto& value : values)
        value *= scale;
    return values;
}

template <class Levels>
int likeliest_preamble(const Levels& levels)
{
    float matches[4];
    for (int preamble = 0; preamble < 4; ++preamble) {
        const ais::Symbols sent = preamble_symbols(preamble);
        const auto end = sent.begin() + std::min(sent.size(), levels.size());
        matches[preamble] = std::inner_product(sent.begin(), end, levels.begin(), 0.f);
    }
    return std::max_element(matches, matches + 4) - matches;
}

Header header_of(const Burst& burst, Mode mode)
{
    Header header;
    header.collided = burst.collided;
    if (std::isfinite(burst.freq_offset_hz))
        header.offset_tenth_hz = whole(10 * burst.freq_offset_hz, 1 << 24);
    if (std::isfinite(burst.snr_db))
        header.snr_tenth_db = whole(10.0 * burst.snr_db, 9999);
    header.noise_quarter_db = quarter_db(burst.noise_power);
    if (mode == Mode::faithful && burst.crc_ok()) {
        header.payload = burst.payload;
        header.preamble = likeliest_preamble(burst.symbols);
        header.h_steps = steps_from(ais::nominal_h, burst.h, h_unit, max_h_steps);
        header.bt_steps = steps_from(ais::nominal_bt, burst.bt, bt_unit, max_bt_steps);
    }
    if (burst.response.size() > (mode == Mode::faithful ? 0 : 1)) {
        // A step of a quarter of the deviation adds a tenth of it as error.
        header.response_variance_quarter_db = quarter_db(burst.response_variance);
        header.response_step_quarter_db = std::max(header.response_variance_quarter_db - 48,
                                                   quarter_db(peak_power(burst.response) / 0x1p30));
        for (const auto entry : in_steps(burst.response, header.response_step_quarter_db))
            header.response.emplace_back(entry);
    }
    return header;
}

Samples paper_vector(const std::vector<float>& levels)
{
    Samples vector(sparse::paper_length);
    for (std::size_t n = 0; n < vector.size() && ais::preamble_bits + n < levels.size(); ++n)
        vector[n] = levels[ais::preamble_bits + n];
    return vector;
}

PaperCode paper_code(const Samples& samples, const Dictionary& dictionary)
{
    const std::vector<float> levels = bit_levels(samples);
    const Samples vector = paper_vector(levels);
    const auto codes =
        dictionary.pursuit().code({vector.data(), vector.size(), 1}, PaperCode::nonzero);
    PaperCode code{likeliest_preamble(levels), codes.atoms, {}};
    for (const auto weight : codes.weights)
        code.weights.push_back(whole(weight.real() / PaperCode::weight_unit, 1 << 20));
    return code;
}

/// Sets `code` to `contents` if it is empty or they are shorter.
void offer(Contents& contents, const SharedDictionary& dictionary, Code& code)
{
    sparse::Coder coder;
    contents.header.transfer(coder);
    contents.transfer_waveform(coder, dictionary.get());
    sparse::Bytes data = coder.finish();
    if (code.data.empty() || data.size() < code.data.size()) {
        code.data = std::move(data);
        code.dictionary = contents.uses_dictionary() ? dictionary : nullptr;
    }
}

void encode_faithfully(const Burst& burst, Contents& contents, const SharedDictionary& dictionary,
                       Code& code)
{
    const bool is_doubtful = !burst.crc_ok() || burst.snr_db < marginal_snr_db;
    const Fidelity fidelity = burst.collided ? for_separating
                              : is_doubtful  ? for_decoding
                                             : for_measuring;
    // A signal without noise is kept to 60 dB below its peak.
    const int noise =
        std::max(contents.header.noise_quarter_db, quarter_db(peak_power(burst.samples) * 1e-6));
    // Rounding I and Q to a step adds a sixth of its square.
    contents.step_quarter_db = whole(noise + quarter_db(6 * fidelity.error), max_quarter_db);
    const double noise_db = (noise - contents.step_quarter_db) / 4.0;
    const Samples samples = in_steps(burst.samples, contents.step_quarter_db);
    const auto offer_predictor = [&](Kind kind, Samples predicted) {
        std::transform(samples.begin(), samples.end(), predicted.begin(), predicted.begin(),
                       std::minus<>());
        contents.header.kind = kind;
        contents.residual = {predicted, int(std::lrint(noise_db - 3)), fidelity.band,
                             fidelity.tilted};
        offer(contents, dictionary, code);
    };

    if (burst.crc_ok()) {
        const auto reference = contents.header.reference();
        contents.gain = {samples, reference, float(sparse::power_of_db(noise_db))};
        offer_predictor(Kind::remodulated, contents.gain.rebuild(reference, samples.size()));
    } else {
        offer_predictor(Kind::unpredicted, Samples(samples.size()));
    }
    // Atoms cost 0.08 bytes a sample, which only a code far above the noise can win back.
    if (dictionary && code.data.size() > 0.3 * samples.size()) {
        contents.pieces = {samples, *dictionary, float(sparse::power_of_db(noise_db))};
        offer_predictor(Kind::pieces_and_residual,
                        contents.pieces.rebuild(*dictionary, samples.size()));
    }
}

Burst checked_and_combined(const Burst& burst)
{
    if (burst.antennas < 1 || burst.antennas > int(max_antennas) ||
        burst.response.size() > max_antennas || burst.samples.size() % burst.antennas)
        throw std::invalid_argument("a burst to encode has 1 to 64 antennas of equal length");
    if (burst.length() > max_length || burst.payload.size() > ais::max_payload_bytes)
        throw std::invalid_argument("a burst to encode has at most 8,192 samples and 133 bytes");
    return combined(burst);
}

} // namespace

Code encode(const Burst& heard, Mode mode, const SharedDictionary& dictionary)
{
    const auto atom_length = mode == Mode::paper ? sparse::paper_length : sparse::piece_length;
    if (dictionary ? dictionary->atoms().length != atom_length : mode != Mode::faithful)
        throw std::invalid_argument("the dictionary was trained for another mode");
    if (!std::isfinite(heard.toa_s))
        throw std::invalid_argument("a burst's time is not a number");
    const Burst burst = checked_and_combined(heard);
    Code code;
    copy_labels(burst, code);
    if (burst.crc_ok())
        code.mmsi = ais::mmsi(burst.payload);
    Contents contents;
    if (burst.samples.empty() && std::isnan(burst.h)) {
        contents.header = header_of(burst, Mode::faithful);
        contents.header.kind = Kind::message;
        offer(contents, nullptr, code);
        return code;
    }
    contents.header = header_of(burst, mode);
    contents.length = burst.samples.size();
    if (mode == Mode::faithful) {
        encode_faithfully(burst, contents, dictionary, code);
        return code;
    }
    double energy = 0;
    for (const auto sample : burst.samples)
        energy += sparse::power(sample);
    const double mean_power = energy / std::max<std::size_t>(contents.length, 1);
    if (mode == Mode::paper) {
        contents.header.kind = Kind::paper;
        contents.step_quarter_db = quarter_db(mean_power);
        contents.paper = paper_code(burst.samples, *dictionary);
    } else {
        contents.header.kind = Kind::pieces;
        contents.step_quarter_db = quarter_db(mean_power / 16);
        const float noise = sparse::power_of_db(
            (contents.header.noise_quarter_db - contents.step_quarter_db) / 4.0);
        contents.pieces = {in_steps(burst.samples, contents.step_quarter_db), *dictionary, noise};
    }
    do
        offer(contents, dictionary, code);
    while (code.data.size() > dictionary_bytes_per_sample * contents.length &&
           contents.pieces.drop_rival());
    return code;
}

Samples training_vectors(const Burst& burst, Mode mode)
{
    const Samples samples = checked_and_combined(burst).samples;
    return mode == Mode::paper ? paper_vector(bit_levels(samples)) : sparse::cut_pieces(samples);
}

} // namespace gr::sparseais::codec
