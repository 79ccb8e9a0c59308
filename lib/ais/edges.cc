// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/edges.h"

#include "ais/gmsk.h"
#include "ais/vector_ops.h"

namespace gr::sparseais::ais {
namespace {

constexpr int known_bits = 8, all_bits = known_bits + edge_bits;
constexpr int edge_start = known_bits * samples_per_bit, edge_samples = edge_bits * samples_per_bit;

/// Full level for a while, then a straight fall, while the phase drifts evenly.
struct Envelope {
    float fall_start = 0, fall_bits = 0, drift = 0;

    float level(float bit) const
    {
        return fall_bits ? std::clamp(1 - (bit - fall_start) / fall_bits, 0.0f, 1.0f) : 0;
    }
};

Envelope best_envelope(const Complex* bit_gains)
{
    Envelope best;
    float most = 0;
    for (const float drift : {0.0f, -0.07f, 0.07f, -0.15f, 0.15f}) {
        float along[edge_bits];
        const Complex step = std::polar(1.0f, -drift);
        Complex turn = step * step;
        for (int bit = 0; bit < edge_bits; ++bit, turn *= step)
            along[bit] = (bit_gains[bit] * turn).real();
        for (const float fall_bits : {1, 3, 6})
            for (float fall_start = 0; fall_start + fall_bits <= edge_bits; ++fall_start) {
                const Envelope envelope{fall_start, fall_bits, drift};
                float explained = 0;
                for (int bit = 0; bit < edge_bits; ++bit) {
                    const float level = envelope.level(bit + 0.5f);
                    explained += level * (2 * along[bit] - level);
                }
                if (explained > most)
                    most = explained, best = envelope;
            }
    }
    return best;
}

/// `heard` and `fitted` start `known_bits` before the edge, in the direction that leads out of it.
void fit_edge(Input heard, Input fitted, const Symbols& known, Shape shape, const Reading& reading,
              Trellis& trellis, Output edge)
{
    shape.carrier = reading.carrier * samples_per_bit;
    const auto clean_wave = [&](const Symbols& symbols) {
        Planar wave(round_up(all_bits * samples_per_bit));
        split(&modulate(symbols, shape.h, shape.bt, shape.delay)[lead_bits * samples_per_bit],
              std::min<int>(wave.size(), symbols.size() * samples_per_bit + lanes) / lanes * lanes,
              wave.data());
        rotate(wave.data(), wave.size(), 0, reading.carrier, wave.data());
        return wave;
    };
    constexpr int skip = 2 * samples_per_bit, span = edge_start - 2 * skip;
    const Complex gain =
        correlate(fitted + skip, clean_wave(known).data() + skip, span) / (1.f * span);
    const float size = std::abs(gain) + 1e-30f;

    Planar centred(all_bits * samples_per_bit);
    rotate(heard, centred.size(), 0, -reading.carrier, centred.data(), 1 / size);
    shape.carrier = 0;
    trellis.start(known, shape, gain / size,
                  {std::max(reading.noise, 0.05f), 0.004f, 0, 1, 1e-3f, 0});
    trellis.advance(centred.data(), all_bits);
    Symbols symbols;
    trellis.trace(all_bits - 1, trellis.best_state(all_bits - 1), symbols);

    const Planar wave = clean_wave(symbols);
    Complex bit_gains[edge_bits];
    for (int bit = 0; bit < edge_bits; ++bit) {
        const int n = edge_start + bit * samples_per_bit;
        bit_gains[bit] = correlate(heard + n, wave.data() + n, samples_per_bit) *
                         std::conj(gain / size) / (size * samples_per_bit);
    }
    const Envelope envelope = best_envelope(bit_gains);
    const double turns = envelope.drift / (2 * pi);
    rotate(wave.data() + edge_start, edge_samples, 1.5 * turns, turns / samples_per_bit, edge);
    for (int n = 0; n < edge_samples; ++n) {
        const Complex sample = edge[n] * gain * envelope.level(1.0f * n / samples_per_bit);
        edge.re[n] = sample.real();
        edge.im[n] = sample.imag();
    }
}

} // namespace

void fit_edges(Input at_first, Reading& reading, Trellis& trellis)
{
    const Symbols& symbols = reading.symbols;
    Shape shape = reading.shape();
    const int last = reading.waveform.size() - edge_start;
    fit_edge(at_first + last, reading.waveform.data() + last,
             {symbols.end() - known_bits, symbols.end()}, shape, reading, trellis,
             reading.tail.resize(edge_samples));

    Planar heard(all_bits * samples_per_bit), fitted(edge_start), ramp(edge_samples);
    reverse(at_first + (edge_start - 1), heard.size(), heard.data());
    reverse(reading.waveform.data() + (edge_start - 1), fitted.size(), fitted.data());
    shape.delay = -shape.delay - 1.0f / samples_per_bit;
    fit_edge(heard.data(), fitted.data(), {symbols.rend() - known_bits, symbols.rend()}, shape,
             reading, trellis, ramp.data());
    reverse(ramp.data() + (edge_samples - 1), edge_samples, reading.ramp.resize(edge_samples));
}

} // namespace gr::sparseais::ais
