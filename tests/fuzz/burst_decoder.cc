// SPDX-License-Identifier: GPL-3.0-or-later
// Feeds the receiver random heaps of bursts and damage. Usage: fuzz_burst_decoder FIRST_SEED COUNT
#include "ais/frame.h"
#include "ais/gmsk.h"
#include "ais/receiver.h"

#include <cstdio>
#include <random>

using namespace gr::sparseais::ais;

namespace {

struct Dice {
    std::mt19937 engine;

    int below(int limit) { return engine() % limit; }
    bool one_in(int count) { return below(count) == 0; }
    float between(float low, float high) { return low + (high - low) * (engine() / 4294967296.0); }
    Complex phasor(float size) { return std::polar(size, between(0, 2 * pi)); }
};

Samples random_burst(Dice& dice)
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

void damage(Dice& dice, Samples& samples)
{
    const int at = dice.below(samples.size());
    const int count = dice.one_in(2) ? 1 : dice.below(samples.size() - at);
    const float values[] = {0, NAN, INFINITY, 1e38f, 9e14f, 1e-30f, 1e6f, 1};
    const float value = values[dice.below(std::size(values))];
    const bool noisy = dice.one_in(2);
    for (int n = at; n < at + count; ++n)
        samples[n] = noisy ? value * dice.phasor(1) : value;
}

std::vector<Samples> random_scene(Dice& dice)
{
    std::vector<Samples> antennas(dice.one_in(3) ? 2 + dice.below(4) : 1,
                                  Samples(1 + dice.below(16000)));
    const int length = antennas[0].size();
    const float scale = dice.one_in(3) ? std::pow(10.0f, dice.between(-25, 14)) : 1;
    const float noise = dice.one_in(8) ? 0 : scale * std::pow(10.0f, dice.between(-3, 0));
    for (Samples& samples : antennas)
        for (Complex& sample : samples)
            sample = dice.phasor(noise * dice.between(0, 2));
    for (int count = dice.below(14), start = 0; count > 0; --count) {
        start = dice.one_in(2) ? start + dice.below(20) : dice.below(length) - 200;
        const Samples burst = random_burst(dice);
        const Complex turn = std::polar(1.0f, dice.between(-1, 1) * (dice.one_in(4) ? 3 : 0.1f));
        const float size =
            scale * std::pow(10.0f, dice.between(-1, 0) * (dice.one_in(4) ? 4 : 0.5f));
        for (Samples& samples : antennas) {
            Complex gain = dice.phasor(size);
            for (int n = start; n < std::min<int>(length, start + burst.size()); ++n, gain *= turn)
                if (n >= 0)
                    samples[n] += gain * burst[n - start];
        }
    }
    while (dice.one_in(2))
        damage(dice, antennas[dice.below(antennas.size())]);
    return antennas;
}

bool is_finite(const Burst& burst)
{
    double total = burst.toa_s + burst.freq_offset_hz + burst.snr_db + burst.noise_power + burst.h +
                   burst.bt + burst.response_variance;
    for (const Samples* values : {&burst.samples, &burst.response})
        for (const Complex value : *values)
            total += value.real() + value.imag();
    return std::isfinite(total);
}

bool survives(int seed)
{
    Dice dice{std::mt19937(seed)};
    const auto antennas = random_scene(dice);
    std::vector<const Complex*> inputs;
    for (const Samples& samples : antennas)
        inputs.push_back(samples.data());
    Receiver receiver(burst_rate, channel_hz('A'), inputs.size());
    std::vector<Burst> found;
    receiver.process(inputs.data(), antennas[0].size(), found);
    receiver.flush(found);
    bool good = true;
    for (const Burst& burst : found)
        good = good && is_finite(burst) && (!dice.one_in(4) || is_finite(redemodulate(burst)[0]));
    return good;
}

} // namespace

int main(int argc, char** argv)
{
    const int first = argc > 1 ? std::atoi(argv[1]) : 0,
              count = argc > 2 ? std::atoi(argv[2]) : 1000;
    int failures = 0;
    for (int seed = first; seed < first + count; ++seed) {
        std::fprintf(stderr, "\rseed %d ", seed);
        if (!survives(seed)) {
            std::fprintf(stderr, "gave a burst that is not finite\n");
            ++failures;
        }
    }
    std::fprintf(stderr, "\n%d passed, %d failed\n", count - failures, failures);
    return failures > 0;
}
