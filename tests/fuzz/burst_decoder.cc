// SPDX-License-Identifier: GPL-3.0-or-later
// Feeds the receiver random heaps of bursts, echoes, fading, interferers and damage.
// Usage: fuzz_burst_decoder FIRST_SEED COUNT
#include "ais/receiver.h"
#include "fuzzing.h"

using namespace fuzzing;

namespace {

void add_echo(Dice& dice, Samples& burst)
{
    const int delay = 1 + dice.below(dice.one_in(4) ? 40 : 7);
    const Complex gain = dice.phasor(dice.one_in(4) ? 1 : dice.between(0.2f, 2));
    for (int n = burst.size() - 1; n >= delay; --n)
        burst[n] += gain * burst[n - delay];
}

/// Two equal rays, whose sum passes through zero.
void fade(Dice& dice, Samples& burst)
{
    const float step = dice.between(0, 0.05f), start = dice.between(0, 7);
    for (std::size_t n = 0; n < burst.size(); ++n)
        burst[n] *= std::cos(start + step * n);
}

/// Of constant envelope, and perhaps for only a part of the scene.
void add_fm(Dice& dice, float size, Samples& samples)
{
    const int end = dice.one_in(3) ? dice.below(samples.size()) : samples.size();
    const float jitter = dice.between(0, 0.3f);
    float phase = 0, step = 0;
    for (int n = dice.one_in(3) ? dice.below(samples.size()) : 0; n < end; ++n) {
        step += dice.between(-jitter, jitter) - 0.1f * step;
        samples[n] += std::polar(size, phase += step);
    }
}

std::vector<Samples> random_scene(Dice& dice)
{
    std::vector<Samples> antennas(dice.one_in(3) ? 2 + dice.below(4) : 1,
                                  Samples(1 + dice.below(dice.one_in(4) ? 60000 : 16000)));
    const int length = antennas[0].size();
    const float scale = dice.one_in(3) ? std::pow(10.0f, dice.between(-25, 14)) : 1;
    const float noise = dice.one_in(8) ? 0 : scale * std::pow(10.0f, dice.between(-3, 0));
    for (Samples& samples : antennas)
        for (Complex& sample : samples)
            sample = dice.phasor(noise * dice.between(0, 2));
    for (int count = dice.below(14), start = 0; count > 0; --count) {
        start = dice.one_in(2) ? start + dice.below(20) : dice.below(length) - 200;
        Samples burst = random_burst(dice);
        if (dice.one_in(3))
            add_echo(dice, burst);
        if (dice.one_in(5))
            fade(dice, burst);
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
    while (dice.one_in(3)) {
        const float size = scale * std::pow(10.0f, dice.between(-3, 3)), step = dice.between(-3, 3);
        Samples& samples = antennas[dice.below(antennas.size())];
        for (int n = 0; n < length; ++n)
            samples[n] += std::polar(size, step * n);
    }
    if (dice.one_in(3))
        add_fm(dice, scale * std::pow(10.0f, dice.between(-1.5, 0.7)), antennas[0]);
    while (dice.one_in(2))
        damage(dice, antennas[dice.below(antennas.size())]);
    return antennas;
}

bool survives(Dice& dice)
{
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

int main(int argc, char** argv) { return try_seeds(argc, argv, survives); }
