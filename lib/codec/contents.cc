// SPDX-License-Identifier: GPL-3.0-or-later
#include "codec/contents.h"

#include "ais/protocol/frame.h"
#include "ais/protocol/gmsk.h"

#include <algorithm>

namespace gr::sparseais::codec {
namespace {

using sparse::Coder;
using sparse::require_intact;

constexpr std::size_t usual_payload_bytes = 21;
constexpr int usual_length = 980;

int first_symbol(int preamble) { return preamble & 1 ? -1 : 1; }

int bounded(int value, int limit)
{
    require_intact(std::abs(value) <= limit);
    return value;
}

std::optional<int> transfer_if_known(Coder& coder, std::optional<int> value, int order)
{
    if (coder.flag(value.has_value(), 4))
        return coder.integer(value.value_or(0), order);
    return {};
}

/// A power, named by its distance from another.
int transfer_power(Coder& coder, int quarter_db, int from, int order)
{
    return bounded(from + coder.integer(quarter_db - from, order), max_quarter_db);
}

float amplitude(int quarter_db) { return sparse::amplitude_of_db(quarter_db / 4.0); }

void transfer_message(Coder& coder, Header& header)
{
    auto& payload = header.payload;
    const bool is_usual = coder.flag(payload.size() == usual_payload_bytes, 64);
    payload.resize(is_usual ? usual_payload_bytes : coder.bits(payload.size(), 8));
    require_intact(payload.size() <= ais::max_payload_bytes);
    for (auto& byte : payload)
        byte = coder.bits(byte, 8);
    if (payload.empty() || header.kind == Kind::message)
        return;
    header.preamble = coder.bits(header.preamble, 2);
    header.h_steps = bounded(coder.integer(header.h_steps, 3), max_h_steps);
    header.bt_steps = bounded(coder.integer(header.bt_steps, 3), max_bt_steps);
}

void transfer_response(Coder& coder, Header& header)
{
    header.response.resize(bounded(coder.natural(header.response.size(), 1), max_antennas));
    if (header.response.empty())
        return;
    int& variance = header.response_variance_quarter_db;
    variance = transfer_power(coder, variance, header.noise_quarter_db - 120, 3);
    header.response_step_quarter_db =
        transfer_power(coder, header.response_step_quarter_db, variance - 48, 0);
    int largest = 0, order = 0;
    for (const auto& entry : header.response)
        largest = std::max({largest, std::abs(entry.real), std::abs(entry.imag)});
    while (largest >> (order + 1))
        ++order;
    order = coder.bits(order, 4);
    for (auto& entry : header.response) {
        entry.real = coder.integer(entry.real, order);
        entry.imag = coder.integer(entry.imag, order);
    }
}

} // namespace

ais::Symbols preamble_symbols(int preamble)
{
    return ais::preamble_symbols(first_symbol(preamble), preamble >> 1);
}

void Header::transfer(Coder& coder)
{
    kind = Kind(coder.natural(int(kind), 1));
    require_intact(kind < Kind::count);
    collided = coder.flag(collided, 224);
    offset_tenth_hz = transfer_if_known(coder, offset_tenth_hz, 12);
    snr_tenth_db = transfer_if_known(coder, snr_tenth_db, 8);
    noise_quarter_db = kind == Kind::message ? 0 : transfer_power(coder, noise_quarter_db, -160, 7);
    if (has_message())
        transfer_message(coder, *this);
    require_intact(kind != Kind::remodulated || !payload.empty());
    transfer_response(coder, *this);
}

void Header::describe(ais::Burst& burst) const
{
    burst.collided = collided;
    burst.freq_offset_hz = offset_tenth_hz ? *offset_tenth_hz / 10.0 : NAN;
    burst.snr_db = snr_tenth_db ? *snr_tenth_db / 10.0 : NAN;
    burst.noise_power = sparse::power_of_db(noise_quarter_db / 4.0);
    burst.h = ais::nominal_h + h_steps * h_unit;
    burst.bt = ais::nominal_bt + bt_steps * bt_unit;
    burst.payload = payload;
    if (kind == Kind::message)
        burst.noise_power = burst.h = burst.bt = ais::unmeasured;
    else if (!payload.empty())
        burst.symbols = ais::frame_symbols(payload, first_symbol(preamble), preamble >> 1);
    for (const auto& entry : response)
        burst.response.push_back(entry.value() * amplitude(response_step_quarter_db));
    if (!response.empty())
        burst.response_variance = sparse::power_of_db(response_variance_quarter_db / 4.0);
}

sparse::Reference Header::reference() const
{
    static_assert(sparse::Reference::group_size == ais::samples_per_bit);
    ais::Burst burst;
    describe(burst);
    return {ais::modulate(burst.symbols, burst.h, burst.bt), ais::lead_bits * ais::samples_per_bit,
            burst.symbols.size()};
}

void PaperCode::transfer(Coder& coder, const sparse::Dictionary& dictionary)
{
    require_intact(dictionary.atoms().length == sparse::paper_length);
    preamble = coder.bits(preamble, 2);
    atoms.resize(coder.bits(atoms.size(), 3));
    weights.resize(atoms.size());
    for (std::size_t k = 0; k < atoms.size(); ++k) {
        atoms[k] = dictionary.transfer(coder, atoms[k]);
        weights[k] = coder.integer(weights[k], 6);
    }
}

ais::Samples PaperCode::rebuild(const sparse::Dictionary& dictionary) const
{
    ais::Symbols symbols = preamble_symbols(preamble);
    for (std::size_t n = 0; n < sparse::paper_length; ++n) {
        double level = 0;
        for (std::size_t k = 0; k < atoms.size(); ++k)
            level += weights[k] * double(dictionary.atoms()[atoms[k]][n].real());
        symbols.push_back(level < 0 ? -1 : 1);
    }
    return ais::modulate(symbols, ais::nominal_h, ais::nominal_bt);
}

void Contents::transfer_waveform(Coder& coder, const sparse::Dictionary* dictionary)
{
    if (header.kind == Kind::message)
        return;
    if (uses_dictionary() && !dictionary)
        throw std::invalid_argument("a sparse code lacks its dictionary");
    step_quarter_db = transfer_power(coder, step_quarter_db, header.noise_quarter_db, 4);
    if (header.kind == Kind::paper)
        return paper.transfer(coder, *dictionary);
    length = usual_length + coder.integer(int(length) - usual_length, 4);
    require_intact(length <= max_length);
    if (header.kind == Kind::remodulated)
        gain.transfer(coder);
    if (uses_dictionary())
        pieces.transfer(coder, *dictionary, length);
    if (has_residual())
        residual.transfer(coder, length);
}

ais::Samples Contents::rebuild(const sparse::Dictionary* dictionary) const
{
    ais::Samples samples = header.kind == Kind::paper ? paper.rebuild(*dictionary)
                           : uses_dictionary()        ? pieces.rebuild(*dictionary, length)
                           : header.kind == Kind::remodulated
                               ? gain.rebuild(header.reference(), length)
                               : ais::Samples(length);
    const ais::Samples rest =
        has_residual() ? residual.rebuild(length) : ais::Samples(samples.size());
    const float step = amplitude(step_quarter_db);
    for (std::size_t n = 0; n < samples.size(); ++n)
        samples[n] = (samples[n] + rest[n]) * step;
    return samples;
}

ais::Burst decode(const Code& code, bool with_samples)
{
    ais::Burst burst;
    copy_labels(code, burst);
    Coder coder(code.data);
    Contents contents;
    contents.header.transfer(coder);
    contents.header.describe(burst);
    burst.aided &= burst.crc_ok();
    if (with_samples) {
        contents.transfer_waveform(coder, code.dictionary.get());
        coder.require_end();
        burst.samples = contents.rebuild(code.dictionary.get());
    }
    return burst;
}

Mode mode_of(const Code& code)
{
    Coder coder(code.data);
    Header header;
    header.transfer(coder);
    return header.kind == Kind::paper    ? Mode::paper
           : header.kind == Kind::pieces ? Mode::dictionary
                                         : Mode::faithful;
}

} // namespace gr::sparseais::codec
