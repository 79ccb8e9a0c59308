// SPDX-License-Identifier: GPL-3.0-or-later
#include "simulation/interference.h"

#include <algorithm>
#include <map>

namespace gr::sparseais::ais {
namespace {

constexpr double point_rate = envelope_steps * bit_rate;

using Modulation = std::function<double()>;

/// Poles in a row at one frequency.
template <int poles>
class LowPass {
public:
    explicit LowPass(double corner_hz) : share_(-std::expm1(-2 * pi * corner_hz / point_rate)) {}

    double operator()(double value)
    {
        for (double& state : states_)
            value = state += share_ * (value - state);
        return value;
    }

private:
    double share_, states_[poles] = {};
};

Modulation carrier(const Interferer& settings, Random random)
{
    const double deviation_hz = settings.deviation_hz.value_or(0);
    const auto turn = std::polar(1.0, 2 * pi * settings.rate_hz.value_or(1) / point_rate);
    return [turn, swing = std::polar(deviation_hz, random.spread(pi))]() mutable {
        return (swing *= turn).real();
    };
}

/// Noise in the band of speech, in syllables of any loudness, through a transmitter's limiter.
Modulation voice(const Interferer& settings, Random random)
{
    constexpr double lowest_hz = 300, highest_hz = 3000, pause_share = 0.25, onset_hz = 30;
    // At full loudness, the deviation's RMS is a third of its peak.
    constexpr double drive = 7;
    const double deviation_hz = settings.deviation_hz.value_or(5e3);
    const double syllables = settings.rate_hz.value_or(4) / point_rate;
    return [=, loudness = 1.0, bass = LowPass<1>(lowest_hz), band = LowPass<3>(highest_hz),
            onset = LowPass<1>(onset_hz)]() mutable {
        if (random.chance(syllables))
            loudness = random.chance(pause_share) ? 0 : random.uniform(0.5, 1.5);
        const double wide = band(drive * random.spread(1));
        const double sound = (wide - bass(wide)) * onset(loudness);
        return deviation_hz * sound / std::sqrt(1 + sound * sound);
    };
}

/// As POCSAG sends it, with random bits.
Modulation pager(const Interferer& settings, Random random)
{
    const double deviation_hz = settings.deviation_hz.value_or(4.5e3);
    const double baud = settings.rate_hz.value_or(1200);
    return [=, bits = 0.0, edges = LowPass<2>(2 * baud)]() mutable {
        bits += baud / point_rate;
        return edges(random.at(bits) % 2 ? deviation_hz : -deviation_hz);
    };
}

const std::map<std::string, Modulation (*)(const Interferer&, Random)>& kinds()
{
    static const std::map<std::string, Modulation (*)(const Interferer&, Random)> makers = {
        {"carrier", carrier}, {"voice", voice}, {"pager", pager}};
    return makers;
}

} // namespace

bool ForeignSignal::knows(const std::string& kind) { return kinds().count(kind); }

ForeignSignal::ForeignSignal(const Interferer& settings, char channel, const Scene& scene,
                             Random random)
    : modulation_(kinds().at(settings.kind)(settings, random.of(0))), on_s_(settings.on_s),
      cycle_s_(settings.on_s + settings.off_s), keyed_s_(random.uniform(0, cycle_s_))
{
    const double carrier_hz =
        channel_hz(channel) - scene.center_freq + settings.offset_hz + scene.tuner_error_hz;
    points_ = {0, point_rate / scene.sample_rate};
    turns_ = {random.uniform(), carrier_hz / scene.sample_rate};
}

void ForeignSignal::add_point()
{
    constexpr double ramp_s = 0.5e-3;
    keyed_s_ += 1 / point_rate - (keyed_s_ >= cycle_s_ ? cycle_s_ : 0);
    const double edge = std::min(keyed_s_, on_s_ - keyed_s_) / ramp_s;
    envelope_.level.push_back(cycle_s_ > on_s_ ? std::clamp(edge, 0.0, 1.0) : 1);
    envelope_.phase_rad.push_back(phase_rad_ += 2 * pi / point_rate * modulation_());
}

void ForeignSignal::write(Complex* out, int count)
{
    const double end = points_.start + count * points_.step;
    while (envelope_.level.size() < end + 2)
        add_point();
    sample_envelope(envelope_, points_, turns_, out, count);

    const int used = end;
    envelope_.level.erase(envelope_.level.begin(), envelope_.level.begin() + used);
    envelope_.phase_rad.erase(envelope_.phase_rad.begin(), envelope_.phase_rad.begin() + used);
    // The carrier takes over the phase so far, which would outgrow a float.
    const float so_far = envelope_.phase_rad[0];
    for (float& phase : envelope_.phase_rad)
        phase -= so_far;
    phase_rad_ -= so_far;
    points_.start = end - used;
    turns_.start = std::fmod(turns_.start + count * turns_.step + so_far / (2 * pi), 1);
}

GainSteps::GainSteps(const Scene& scene)
    : scene_(scene), random_(scene.seed, Random::Stream::gain_steps)
{
    draw_next();
}

void GainSteps::draw_next()
{
    const double wait_s = -std::log1p(-random_.uniform()) / scene_.gain_steps_per_s;
    samples_left_ = 1 + wait_s * scene_.sample_rate;
}

void GainSteps::apply(Complex* antennas, int stride, int count)
{
    const float low = std::pow(10, -scene_.gain_step_db / 20);
    for (int done = 0; done < count;) {
        const int run = std::min<std::int64_t>(samples_left_, count - done);
        for (std::size_t k = 0; lowered_ && k < scene_.antennas.size(); ++k)
            for (int n = done; n < done + run; ++n)
                antennas[k * stride + n] *= low;
        done += run;
        if ((samples_left_ -= run) == 0) {
            lowered_ = !lowered_;
            draw_next();
        }
    }
}

} // namespace gr::sparseais::ais
