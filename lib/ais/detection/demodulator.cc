// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/detection/demodulator.h"

#include "ais/protocol/frame.h"
#include "ais/protocol/plausibility.h"
#include "dsp/vector_ops.h"

namespace gr::sparseais::ais {
namespace {

constexpr int first_steps = Demodulator::first_need / samples_per_bit;
// The gains of the phase filters stop growing at 15 dB, where the model is no longer exact.
constexpr float least_noise = 0.03f;
// Trades sensitivity for false messages: benchmarks/false_messages.py counts them.
constexpr float boldness = 1.5f;
// Under 2.6 dB, no second look has a chance.
constexpr float hopeless_noise = 0.55f;

/// The most symbols that a frame can have, going by the type in its first bits.
int longest_frame(const Symbols& symbols)
{
    int type = 0;
    for (int bit = 2; bit < 8; ++bit)
        type |= (symbols[preamble_bits + bit] == symbols[preamble_bits + bit - 1]) << (bit - 2);
    int bytes = max_payload_bytes;
    while (bytes > 0 && !length_suits_type(type, bytes))
        --bytes;
    return preamble_bits + (8 * bytes + crc_bits) * 6 / 5 + flag_bits;
}

/// The step at which the burst has ended: the metric's peak, once it has fallen well below that.
std::optional<int> faded_at(const Trellis& trellis)
{
    int peak = preamble_bits - 1;
    for (int step = preamble_bits; step < trellis.steps(); ++step) {
        if (trellis.best_metric(step) > trellis.best_metric(peak))
            peak = step;
        else if (trellis.best_metric(step) < trellis.best_metric(peak) - 9)
            return peak;
    }
    return std::nullopt;
}

/// Whether, before `count` symbols, a burst sets in that is far stronger than this one.
bool drowned(const Trellis& trellis, int count)
{
    constexpr int span = 24;
    for (int step = preamble_bits + span; step < std::min(count, trellis.steps()); step += 4)
        if (trellis.best_metric(step) > trellis.best_metric(step - span) + 3 * span)
            return true;
    return false;
}

} // namespace

Demodulator::Demodulator()
    : trellis_(std::make_unique<Trellis>()), rival_(std::make_unique<Trellis>())
{
}

void Demodulator::bring_in(int bits)
{
    const int done = samples_.size(), count = round_up(bits * samples_per_bit) - done;
    if (count <= 0)
        return;
    const Output added = samples_.append(count);
    normalise(stream_ + done, count, carrier_ * done, carrier_, amplitude_, added);
    if (limiting_)
        limit(added, count, 0.1f);
}

float Demodulator::fitted_noise() const
{
    const float energy = square(amplitude_ * fit_.amplitude()) * samples_per_bit;
    return std::max(fit_.noise(), 0.8f * assumed_noise_ / energy);
}

/// The Eb/N0 by which paths are weighed. Another burst comes and goes, and makes errors in clusters
/// that look surer than those of noise, so what stands above the noise floor counts several times.
float Demodulator::trusted_snr() const
{
    const float noise = fitted_noise();
    const float floor = noise_floor_ / (square(amplitude_ * fit_.amplitude()) * samples_per_bit);
    const float interference = noise_floor_ > 0 ? std::max(0.0f, noise - 1.25f * floor) : 0;
    return 1 / (noise + 3 * interference);
}

/// Puts a clean preamble in the place of one that could not be trusted.
void Demodulator::restore_preamble()
{
    if (!sync_.blind)
        return;
    const auto [h, bt, anchor_at, anchor] = *sync_.blind;
    const Samples clean = modulate(preamble_, h, bt, (sync_.at - first_) / samples_per_bit);
    const Complex* from = &clean[lead_bits * samples_per_bit];
    const int n = anchor_at - first_;
    const Complex turn =
        std::polar<float>(1, std::arg(anchor * std::conj(from[n])) - 2 * pi * carrier_ * n);
    const Output to = samples_.data();
    for (int k = 0; k < preamble_samples - 2 * samples_per_bit; ++k) {
        to.re[k] = (from[k] * turn).real();
        to.im[k] = (from[k] * turn).imag();
    }
}

Complex Demodulator::starting_phase(const Shape& shape) const
{
    constexpr int bits = 8;
    const Complex match = correlate(samples_.data(), clean_preamble(sync_), bits * samples_per_bit);
    return std::polar<float>(1, std::arg(match) - pi * bits * shape.carrier);
}

/// Runs the trellis until the CRC holds or the burst is over. False if the samples run out.
bool Demodulator::follow_to_end(std::optional<Payload>& payload)
{
    for (int steps = first_steps;; steps = std::min(steps + slot_bits, Trellis::max_steps)) {
        // Later slots come with room for the burst's tail.
        need_ = first_ + (steps + (steps > first_steps) * 12) * samples_per_bit;
        if (need_ > available_)
            return false;
        bring_in(steps);
        trellis_->advance(samples_.data(), steps);
        trellis_->trace(steps - 1, trellis_->best_state(steps - 1), symbols_);
        payload = deframe(&symbols_[preamble_bits - 1], symbols_.size() - preamble_bits + 1);
        if (payload || faded_at(*trellis_) || steps == Trellis::max_steps)
            return true;
        // A frame of one slot may be stuffed past its slot's end, but hardly ever is.
        const int longest = longest_frame(symbols_);
        if (steps >= longest || (steps + 16 > longest && list_.find_ends(*trellis_, 3)))
            return true;
    }
}

/// Whether no other path comes near the best one, so that there is no need to weigh them all.
bool Demodulator::sure_of_best_path(int symbol_count, float snr) const
{
    int doubts = 0, state = 0;
    for (int k = preamble_bits - 3; k < symbol_count; ++k) {
        state = (state << 1 | (symbols_[k] > 0)) & 15;
        doubts += k > preamble_bits && snr * trellis_->margin(k - 1, state) < 3;
    }
    return doubts <= 2;
}

/// Detects again with the shape that the whole burst shows, under each model of its phase.
std::optional<Payload> Demodulator::second_look(Symbols& symbols)
{
    const Shape shape = fit_.shape();
    const float noise = fitted_noise(), gain_noise = std::max(noise, least_noise);
    const float snr = trusted_snr();
    const int steps = std::min<int>(trellis_->steps(), symbols.size() + 24);
    amplitude_ *= fit_.amplitude();
    samples_.resize(0);
    bring_in(steps);
    restore_preamble();
    const Tracking steady{gain_noise, 3e-5f, 1e-9f, 1, square(0.002f), square(0.03f)};
    const Tracking wandering{gain_noise, 1e-3f, 1e-3f, 0.8f, square(0.05f), square(0.08f)};
    const int last = std::min<int>(symbols.size(), steps) - 1;
    trellis_->start(preamble_, shape, starting_phase(shape), steady);
    trellis_->advance(samples_.data(), steps);
    rival_->start(preamble_, shape, starting_phase(shape), wandering);
    rival_->advance(samples_.data(), steps);
    if (rival_->best_metric(last) > trellis_->best_metric(last))
        std::swap(trellis_, rival_);
    const int count = list_.find_ends(*trellis_, snr);
    if (!count)
        return std::nullopt;
    trellis_->trace(count - 2, trellis_->best_state(count - 2), symbols);
    return list_.search(*trellis_, boldness);
}

/// A strong burst needs no trellis: each bit's turn of phase shows plainly.
bool Demodulator::read_plainly(const Shape& shape, Reading& reading)
{
    constexpr int bits = first_steps / lanes * lanes - preamble_bits;
    bring_in(first_steps);
    symbols_.resize(1 + bits);
    symbols_[0] = preamble_.back();
    slice(samples_.data() + preamble_samples, bits, &symbols_[1]);
    auto payload = deframe(symbols_.data(), symbols_.size());
    if (!payload || !plausible(*payload))
        return false;
    reading.symbols = frame_symbols(*payload, sync_.first_symbol, sync_.first_training_bit);
    fit_.run(samples_.data(), reading.symbols, shape, 2);
    if (fit_.noise() > 0.15f)
        return false;
    reading.payload = std::move(*payload);
    describe(reading);
    return true;
}

/// Returns the shape to start from.
Shape Demodulator::begin(Input stream, const Sync& sync)
{
    first_ = std::lround(sync.at);
    stream_ = stream + first_;
    carrier_ = sync.carrier;
    amplitude_ = sync.amplitude;
    preamble_ = preamble_symbols(sync.first_symbol, sync.first_training_bit);
    sync_ = sync;
    samples_.resize(0);
    Shape shape;
    shape.delay = (sync.at - first_) / samples_per_bit;
    return shape;
}

Demodulator::Result Demodulator::read(Input stream, int available, const Sync& sync,
                                      Reading& reading)
{
    available_ = available;
    const Shape shape = begin(stream, sync);
    if (!sync.blind && sync.snr() > 9 && read_plainly(shape, reading))
        return Result::read;
    const Result result = read_coherently(shape, reading);
    if (result == Result::more_samples || reading.decoded() || sync.blind)
        return result;
    const Result rough = read_roughly(stream, sync, reading);
    return rough == Result::no_burst ? result : rough;
}

Demodulator::Result Demodulator::read_coherently(Shape shape, Reading& reading)
{
    const float noise = std::clamp(1 / sync_.snr(), least_noise, 0.7f);
    Tracking tracking{noise, 2e-3f, 1e-8f, 1, square(0.02f), square(0.1f)};
    if (sync_.blind) {
        shape.h = sync_.blind->h;
        shape.bt = sync_.blind->bt;
        tracking = {noise, 3e-4f, 1e-8f, 1, square(0.005f), square(0.03f)};
    }
    // Most false starts show within a few bytes.
    constexpr int probe_steps = preamble_bits + 40;
    bring_in(probe_steps);
    restore_preamble();
    trellis_->start(preamble_, shape, starting_phase(shape), tracking);
    trellis_->advance(samples_.data(), probe_steps);
    if (trellis_->best_metric(probe_steps - 1) < trellis_->best_metric(preamble_bits - 1) - 5)
        return Result::no_burst;

    std::optional<Payload> payload;
    if (!follow_to_end(payload))
        return Result::more_samples;
    const auto framed = [&](const Payload& message) {
        return frame_symbols(message, sync_.first_symbol, sync_.first_training_bit);
    };
    const auto fit = [&](int rounds) {
        const int last = std::min<int>(reading.symbols.size(), trellis_->steps()) - 1;
        bring_in(reading.symbols.size());
        fit_.run(samples_.data(), reading.symbols, trellis_->shape_at(last), rounds);
    };
    if (payload) {
        reading.symbols = framed(*payload);
        fit(1);
        const int count = std::min(reading.symbols.size(), symbols_.size());
        // Only a clear burst may break the standard.
        if (!(plausible(*payload) ? sure_of_best_path(count, trusted_snr())
                                  : sure_of_best_path(count, 0.2f * trusted_snr())))
            payload.reset();
    } else {
        const auto faded = faded_at(*trellis_);
        int count = list_.find_ends(*trellis_, 1 / noise);
        if (!count || (faded && std::abs(count - *faded) > 24))
            count = faded.value_or(trellis_->steps() - 1) + 1;
        if (count < probe_steps + crc_bits)
            return Result::no_burst;
        reading.symbols.assign(symbols_.begin(), symbols_.begin() + count);
        reading.drowned = drowned(*trellis_, count);
        fit(1);
    }
    if (!payload && !reading.drowned && fitted_noise() < hopeless_noise) {
        payload = second_look(reading.symbols);
        if (payload)
            reading.symbols = framed(*payload);
        fit(1);
    }
    reading.payload = payload.value_or(Payload());
    describe(reading);
    return Result::read;
}

void Demodulator::refit(Input stream, Reading& reading)
{
    first_ = reading.first;
    stream_ = stream;
    carrier_ = reading.carrier;
    amplitude_ = reading.amplitude;
    samples_.resize(0);
    bring_in(reading.symbols.size());
    fit_.run(samples_.data(), reading.symbols, reading.shape(), 2);
    describe(reading);
}

void Demodulator::describe(Reading& reading) const
{
    const Shape& shape = fit_.shape();
    reading.first = first_;
    const double delay = shape.delay - shape.stretch * fit_.bits() / 2;
    reading.at = first_ + delay * samples_per_bit;
    reading.carrier = carrier_ + shape.carrier / samples_per_bit;
    reading.h = shape.h;
    reading.bt = shape.bt;
    reading.amplitude = amplitude_ * fit_.amplitude();
    reading.noise = fitted_noise();
    const int count = fit_.bits() * samples_per_bit;
    const Output waveform = reading.waveform.resize(count);
    fit_.rebuild(waveform);
    rotate(waveform, count, 0, carrier_, waveform, amplitude_);
}

} // namespace gr::sparseais::ais
