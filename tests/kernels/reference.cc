// SPDX-License-Identifier: GPL-3.0-or-later
#include "reference.h"

#include "ais/protocol/fields.h"

#include <numeric>

namespace gr::sparseais::ais::reference {
namespace {

/// The integral of a rectangle of one bit behind a Gaussian filter.
double phase_response(double bits, double bt)
{
    const double sigma = std::sqrt(std::log(2)) / (2 * pi * bt);
    const auto ramp = [sigma](double t) {
        const double x = t / sigma;
        return t * q_function(-x) + sigma * std::exp(-x * x / 2) / std::sqrt(2 * pi);
    };
    return ramp(bits) - ramp(bits - 1);
}

void add(Planar& samples, int n, std::complex<double> value)
{
    samples.data().re[n] += value.real();
    samples.data().im[n] += value.imag();
}

} // namespace

std::complex<double> Sent::value(double sample) const
{
    constexpr int reach = 3;
    const double bits = (sample - at) / samples_per_bit / (1 + stretch);
    const int count = symbols.size(), settled = std::clamp<int>(bits - reach, 0, count);
    if (bits < -ramp_bits || bits >= count)
        return 0;
    double turned = std::accumulate(symbols.begin(), symbols.begin() + settled, 0);
    for (int k = settled; k < count && k < bits + reach; ++k)
        turned += symbols[k] * phase_response(bits - k, bt);
    return gain * std::polar(1.0, pi * h * turned + 2 * pi * carrier * (sample - at));
}

Planar silence(int count)
{
    Planar samples;
    samples.append_zeros(count);
    return samples;
}

void add_burst(Planar& samples, const Sent& sent)
{
    const int first = std::max<int>(0, sent.at - in_samples(ramp_bits + 1));
    const int end = std::min<int>(samples.size(), sent.at + in_samples(sent.symbols.size() + 4));
    for (int n = first; n < end; ++n)
        add(samples, n, sent.value(n));
}

void add_tone(Planar& samples, double turns_per_sample, std::complex<double> gain)
{
    const auto turn = std::polar(1.0, 2 * pi * turns_per_sample);
    for (int n = 0; n < samples.size(); ++n, gain *= turn)
        add(samples, n, gain);
}

void add_noise(Planar& samples, double variance, Engine& engine)
{
    for (int n = 0; n < samples.size(); ++n) {
        const double power = -variance * std::log1p(-uniform(0, 1, engine));
        add(samples, n, std::polar<float>(std::sqrt(power), uniform(-pi, pi, engine)));
    }
}

double noise_variance(double ebn0_db) { return samples_per_bit * std::pow(10, -ebn0_db / 10); }

Symbols random_symbols(int count, Engine& engine)
{
    Symbols symbols(count);
    for (auto& symbol : symbols)
        symbol = engine() % 2 ? 1 : -1;
    return symbols;
}

Payload random_report(Engine& engine)
{
    Payload payload(21);
    for (const Field& field : layout_of(1))
        write_field(payload, field, uniform(field.least, field.most + 1.0, engine));
    write_field(payload, layout_of(1)[0], 1);
    return payload;
}

double uniform(double low, double high, Engine& engine)
{
    return low + (high - low) * engine() * 0x1p-32;
}

double mean_power(Input samples, int count)
{
    return mean_square_difference(samples, silence(count).data(), count);
}

double mean_square_difference(Input a, Input b, int count)
{
    double total = 0;
    for (int n = 0; n < count; ++n)
        total += std::norm(std::complex<double>(a[n]) - std::complex<double>(b[n]));
    return total / count;
}

double to_db(double power) { return 10 * std::log10(power); }

double q_function(double x) { return std::erfc(x / std::sqrt(2)) / 2; }

} // namespace gr::sparseais::ais::reference
