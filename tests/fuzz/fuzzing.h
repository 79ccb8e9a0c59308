// SPDX-License-Identifier: GPL-3.0-or-later
// What the fuzzers share. A seed fixes a whole trial, so a find is repeated by its number.
#pragma once

#include "ais/burst.h"
#include "ais/protocol/frame.h"
#include "ais/protocol/gmsk.h"

#include <cstdio>
#include <random>

namespace fuzzing {

using namespace gr::sparseais::ais;

struct Dice {
    std::mt19937 engine;

    int below(int limit) { return engine() % limit; }
    bool one_in(int count) { return below(count) == 0; }
    float between(float low, float high) { return low + (high - low) * (engine() / 4294967296.0); }
    Complex phasor(float size) { return std::polar(size, between(0, 2 * pi)); }
};

inline Samples random_burst(Dice& dice)
{
    Payload payload(dice.one_in(3) ? 1 + dice.below(140) : 21);
    const int filler = dice.one_in(5) ? 255 * dice.below(2) : -1;
    for (auto& byte : payload)
        byte = filler < 0 ? dice.below(256) : filler;
    payload[0] = (dice.one_in(2) ? 8 : 26) << 2;
    Symbols symbols = frame_symbols(payload, 2 * dice.below(2) - 1, dice.below(2));
    if (dice.one_in(4))
        symbols[dice.below(symbols.size())] *= -1;
    if (dice.one_in(6))
        symbols.resize(dice.below(symbols.size()));
    return modulate(symbols, dice.between(0.4f, 0.6f), dice.between(0.25f, 0.6f),
                    dice.between(0, 0.25f));
}

inline void damage(Dice& dice, Samples& samples)
{
    const int at = dice.below(samples.size());
    const int count = dice.one_in(2) ? 1 : dice.below(samples.size() - at);
    const float values[] = {0, NAN, INFINITY, 1e38f, 9e14f, 1e-30f, 1e6f, 1};
    const float value = values[dice.below(std::size(values))];
    const bool noisy = dice.one_in(2);
    for (int n = at; n < at + count; ++n)
        samples[n] = noisy ? value * dice.phasor(1) : value;
}

inline bool is_finite(const Burst& burst)
{
    double total = burst.toa_s + burst.freq_offset_hz + burst.snr_db + burst.noise_power + burst.h +
                   burst.bt + burst.response_variance;
    for (const Samples* values : {&burst.samples, &burst.response})
        for (const Complex value : *values)
            total += value.real() + value.imag();
    return std::isfinite(total);
}

/// The arguments are the first seed and a count.
inline int try_seeds(int argc, char** argv, bool (*survives)(Dice&))
{
    const int first = argc > 1 ? std::atoi(argv[1]) : 0,
              count = argc > 2 ? std::atoi(argv[2]) : 1000;
    int failures = 0;
    for (int seed = first; seed < first + count; ++seed) {
        std::fprintf(stderr, "\rseed %d ", seed);
        if (Dice dice{std::mt19937(seed)}; !survives(dice)) {
            std::fprintf(stderr, "gave a burst that is not finite\n");
            ++failures;
        }
    }
    std::fprintf(stderr, "\n%d passed, %d failed\n", count - failures, failures);
    return failures > 0;
}

} // namespace fuzzing
