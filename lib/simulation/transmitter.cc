// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/transmitter.h"

#include "ais/protocol/frame.h"
#include "ais/protocol/gmsk.h"
#include "simulation/traffic.h"

#include <algorithm>

namespace gr::sparseais::ais {
namespace {

constexpr double rise_bits = 6, fall_bits = 3;
constexpr double most_doppler_hz = 5;
/// Bits either side of a symbol in which its phase still turns, at the lowest BT.
constexpr int reach = 3;

double smooth_step(double x)
{
    x = std::clamp(x, 0.0, 1.0);
    return x * x * (3 - 2 * x);
}

/// Unit-variance noise through a Gaussian filter of 4 bits.
std::vector<float> slow_noise(int count, Random& random)
{
    constexpr int half = 12;
    constexpr double sigma = 4;
    std::vector<float> white(count + 2 * half), slow(count);
    for (auto& value : white)
        value = random.spread(std::sqrt(3 / (sigma * std::sqrt(pi))));
    for (int tap = -half; tap <= half; ++tap) {
        const float weight = std::exp(-0.5 * tap * tap / (sigma * sigma));
        for (int k = 0; k < count; ++k)
            slow[k] += weight * white[k + half + tap];
    }
    return slow;
}

/// Clarke's model: equal rays from all round, each with its own Doppler shift.
void add_rayleigh_fading(Envelope& slow, double most_hz, Random& random)
{
    constexpr int rays = 32;
    Samples gains(slow.level.size());
    for (int ray = 0; ray < rays; ++ray) {
        const double shift_hz = most_hz * std::cos(2 * pi * (ray + random.uniform()) / rays);
        const auto turn = std::polar<float>(1, 2 * pi * shift_hz / bit_rate);
        Complex part = std::polar<float>(1 / std::sqrt(rays), random.spread(pi));
        for (Complex& gain : gains)
            gain += part *= turn;
    }
    float phase = 0;
    for (std::size_t k = 0; k < gains.size(); ++k) {
        phase += std::arg(k ? gains[k] * std::conj(gains[k - 1]) : gains[0]);
        slow.level[k] *= std::abs(gains[k]);
        slow.phase_rad[k] += phase;
    }
}

/// Ramps, fading and wander: one point at each edge of a bit.
Envelope slow_envelope(int bits, const Scene& scene, Random& random)
{
    Envelope slow{std::vector<float>(bits + 1), std::vector<float>(bits + 1)};
    for (int k = 0; k <= bits; ++k)
        slow.level[k] = smooth_step(std::min(k / rise_bits, (bits - k) / fall_bits));
    if (scene.fading > 0) {
        Complex echo = std::polar<float>(scene.fading, random.spread(pi));
        const auto turn = std::polar<float>(1, 2 * pi * random.spread(most_doppler_hz) / bit_rate);
        const float unit_power = 1 / std::hypot(1, scene.fading);
        for (int k = 0; k <= bits; ++k, echo *= turn) {
            slow.level[k] *= unit_power * std::sqrt(std::norm(1.0f + echo));
            slow.phase_rad[k] = std::arg(1.0f + echo);
        }
    }
    if (scene.wander_rad > 0) {
        const auto wander = slow_noise(bits + 1, random);
        for (int k = 0; k <= bits; ++k)
            slow.phase_rad[k] += scene.wander_rad * wander[k];
    }
    if (scene.rayleigh_hz > 0)
        add_rayleigh_fading(slow, scene.rayleigh_hz, random);
    return slow;
}

} // namespace

Symbols line_symbols(const Transmission& sent)
{
    return frame_symbols(sent.payload, sent.polarity, sent.first_training_bit);
}

Envelope shape(const Transmission& sent, const Scene& scene, Random& random)
{
    constexpr int steps = envelope_steps;
    float pulse[2 * reach + 1][steps];
    for (int age = -reach; age <= reach; ++age)
        for (int k = 0; k < steps; ++k)
            pulse[age + reach][k] = pi * sent.h * phase_pulse(age + 1.0 * k / steps, sent.bt);

    const Symbols symbols = line_symbols(sent);
    const int count = symbols.size(), bits = ramp_bits + count + ramp_down_bits;
    const auto symbol = [&](int bit) {
        return bit >= ramp_bits && bit < ramp_bits + count ? symbols[bit - ramp_bits] : 0;
    };
    const Envelope slow = slow_envelope(bits, scene, random);
    Envelope fine{std::vector<float>(bits * steps + 1), std::vector<float>(bits * steps + 1)};
    int settled = 0;
    for (int bit = 0; bit < bits; ++bit) {
        settled += symbol(bit - reach - 1);
        float* level = &fine.level[bit * steps];
        float* phase = &fine.phase_rad[bit * steps];
        const float level0 = slow.level[bit], level_step = (slow.level[bit + 1] - level0) / steps;
        const float phase0 = pi * sent.h * settled + slow.phase_rad[bit];
        const float phase_step = (slow.phase_rad[bit + 1] - slow.phase_rad[bit]) / steps;
        float near[2 * reach + 1];
        for (int age = -reach; age <= reach; ++age)
            near[age + reach] = symbol(bit - age);
        for (int k = 0; k < steps; ++k) {
            float turning = k * phase_step;
            for (int tap = 0; tap <= 2 * reach; ++tap)
                turning += near[tap] * pulse[tap][k];
            level[k] = level0 + k * level_step;
            phase[k] = phase0 + turning;
        }
    }
    fine.phase_rad.back() = fine.phase_rad[bits * steps - 1];
    return fine;
}

} // namespace gr::sparseais::ais
