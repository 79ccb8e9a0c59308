// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/receiver.h"

#include "ais/cancellation/burst_finder.h"
#include "ais/frontend/channeliser.h"
#include "ais/frontend/input_monitor.h"
#include "ais/frontend/mirror_canceller.h"
#include "ais/frontend/spur_canceller.h"
#include "ais/frontend/tuner_error.h"

#include <cstdio>
#include <deque>
#include <stdexcept>
#include <utility>

namespace gr::sparseais::ais {
namespace {

constexpr double mid_band_hz = (channel_hz('A') + channel_hz('B')) / 2;

/// All that starts afresh with each unbroken stream.
struct Stream {
    Stream(double rate, double centre_hz, int antennas, double start_s)
        : channels(channels_in_band(rate, centre_hz).substr(0, 2)), start_s(start_s)
    {
        if (!channels.empty())
            channelisers.assign(antennas, Channeliser(rate, centre_hz, channels));
        if (channels.size() == 2 && centre_hz == mid_band_hz)
            mirror_cancellers.resize(antennas);
        spur_cancellers.resize(channels.size() * antennas);
        for (const char channel : channels)
            finders.emplace_back(channel, antennas, channelisers[0].noise_share());
        for (std::size_t c = 0; finders.size() == 2 && c < 2; ++c)
            finders[c].beware_of(finders[1 - c], 2 * (centre_hz - mid_band_hz));
    }

    std::string channels;
    std::vector<Channeliser> channelisers;
    std::vector<MirrorCanceller> mirror_cancellers;
    /// By channel, then antenna.
    std::vector<SpurCanceller> spur_cancellers;
    std::deque<BurstFinder> finders;
    double start_s, shift_hz = 0, worked_s = 0, steered_s = -1, heard_s = -INFINITY,
                    crowded_s = -INFINITY;
    bool narrow = false;
    std::uint64_t samples = 0;
    std::int64_t cleaned_to = 0;
};

} // namespace

void check_receiver_limits(double rate, double centre_hz, int antennas)
{
    char text[200] = "";
    if (!(rate >= min_sample_rate && rate <= max_sample_rate))
        std::snprintf(text, sizeof text,
                      "the sample rate must be from %g kS/s to %g MS/s, not %g S/s",
                      min_sample_rate / 1e3, max_sample_rate / 1e6, rate);
    else if (antennas < 1 || antennas > max_antennas)
        std::snprintf(text, sizeof text, "the receiver takes 1 to %d antennas, not %d",
                      max_antennas, antennas);
    else if (channels_in_band(rate, centre_hz).empty())
        std::snprintf(text, sizeof text,
                      "no AIS channel (161.975 or 162.025 MHz) lies inside the band, "
                      "%.3f to %.3f MHz",
                      (centre_hz - rate / 2) / 1e6, (centre_hz + rate / 2) / 1e6);
    if (*text)
        throw std::invalid_argument(text);
}

struct Receiver::State {
    double rate, centre_hz;
    int antennas;
    /// Samples are always worked on this many at a time: few enough to stay in the cache.
    int block;
    std::vector<Samples> partial;
    std::vector<InputMonitor> monitors;
    TunerError tuner;
    std::optional<Stream> stream;
    std::vector<Burst> waiting;

    State(double rate, double centre_hz, int antennas)
        : rate(rate), centre_hz(centre_hz), antennas(antennas),
          block(std::min(2048, round_up(rate * 0.007, 4 * lanes))), partial(antennas),
          monitors(antennas)
    {
        start(0);
    }

    void start(double start_s) { stream.emplace(rate, centre_hz, antennas, start_s); }

    /// Takes a block, of which the first `real` samples came from the radio.
    void channelise(int antenna, const Complex* samples, int real)
    {
        if (stream->channels.empty())
            return;
        Channeliser& channeliser = stream->channelisers[antenna];
        const bool dc_in_band = std::abs(std::abs(centre_hz - mid_band_hz) - 25e3) < 21e3;
        const Output input = channeliser.input(block);
        monitors[antenna].take(samples, block, real, input);
        if (dc_in_band)
            monitors[antenna].remove_dc(input, real, real / rate);
        Planar* outputs[2];
        for (std::size_t c = 0; c < stream->finders.size(); ++c)
            outputs[c] = &stream->finders[c].stream().samples(antenna);
        channeliser.process(outputs);
    }

    void clean_channels()
    {
        auto& finders = stream->finders;
        if (finders.empty())
            return;
        const std::int64_t end = finders[0].stream().end();
        const int count = end - std::exchange(stream->cleaned_to, end);
        const auto newest = [&](int channel, int antenna) {
            Planar& samples = finders[channel].stream().samples(antenna);
            return samples.data() + (samples.size() - count);
        };
        for (std::size_t k = 0; k < stream->spur_cancellers.size(); ++k)
            stream->spur_cancellers[k].process(newest(k / antennas, k % antennas), count);
        for (std::size_t k = 0; k < stream->mirror_cancellers.size(); ++k)
            stream->mirror_cancellers[k].process(newest(0, k), newest(1, k), count);
    }

    /// Call when each antenna has had one more block.
    void find_bursts(std::vector<Burst>& found)
    {
        stream->samples += block;
        const double now_s = stream->samples / rate;
        if (now_s < stream->worked_s + 0.006)
            return;
        stream->worked_s = now_s;
        clean_channels();
        double settled_s = now_s;
        for (BurstFinder& finder : stream->finders) {
            finder.work(waiting);
            settled_s = std::min(settled_s, finder.settled_s());
        }
        give_out(settled_s, found);
        steer(now_s);
    }

    /// In order of arrival, except that a long burst on one channel must not hold up the other's.
    void give_out(double settled_s, std::vector<Burst>& found)
    {
        constexpr double longest_wait_s = 0.03;
        const auto waits = [&](const Burst& burst) {
            const double end_s = burst.toa_s + burst.length() / burst_rate;
            return burst.toa_s > settled_s && end_s + longest_wait_s > stream->samples / rate;
        };
        std::sort(waiting.begin(), waiting.end(),
                  [](const Burst& a, const Burst& b) { return a.toa_s < b.toa_s; });
        for (auto burst = waiting.begin(); burst != waiting.end();) {
            if (waits(*burst)) {
                ++burst;
                continue;
            }
            // Where the band is narrow, one channel's alias comes close to the other.
            if (std::abs(channel_hz(burst->channel) + burst->freq_offset_hz - centre_hz) <
                rate / 2) {
                burst->toa_s += stream->start_s;
                burst->sample = std::max(0LL, std::llround(burst->toa_s * rate));
                if (burst->crc_ok()) {
                    tuner.add(mmsi(burst->payload), burst->freq_offset_hz);
                    stream->heard_s = burst->toa_s - stream->start_s;
                }
                found.push_back(std::move(*burst));
            }
            burst = waiting.erase(burst);
        }
    }

    /// Once the ships have shown where they are, the channel filters close in on them. After a
    /// silence they open again, in case the tuner has moved, unless a neighbour then leaks in.
    void steer(double now_s)
    {
        constexpr double silence_s = 10;
        if (now_s < stream->steered_s + 0.25 || stream->channels.empty())
            return;
        stream->steered_s = now_s;
        for (const SpurCanceller& canceller : stream->spur_cancellers)
            if (canceller.edges_crowded() && !stream->narrow)
                stream->crowded_s = now_s;
        const bool tuned =
            tuner.ships() >= 3 && now_s < stream->heard_s + silence_s && tuner.agreed();
        const bool narrow = tuned || now_s < stream->crowded_s + silence_s;
        const double shift_hz = narrow && tuner.ships() ? tuner.hz() : 0;
        const bool moved =
            narrow ? std::abs(shift_hz - stream->shift_hz) > 1e3 : stream->shift_hz != 0;
        for (Channeliser& channeliser : stream->channelisers) {
            channeliser.set_narrow(narrow);
            if (moved)
                channeliser.follow(shift_hz);
        }
        if (moved)
            stream->shift_hz = shift_hz;
        if (narrow != stream->narrow)
            for (BurstFinder& finder : stream->finders)
                finder.stream().set_noise_share(stream->channelisers[0].noise_share());
        stream->narrow = narrow;
    }

    void finish(std::vector<Burst>& found)
    {
        for (int antenna = 0; antenna < antennas; ++antenna) {
            Samples& rest = partial[antenna];
            // Zeros push the last samples through the filters.
            const int blocks = 2 + rate * 0.006 / block;
            for (int k = 0; k < blocks; ++k) {
                const int count = rest.size();
                rest.resize(block);
                channelise(antenna, rest.data(), count);
                rest.clear();
            }
        }
        clean_channels();
        for (BurstFinder& finder : stream->finders)
            finder.finish(waiting);
        give_out(INFINITY, found);
    }
};

Receiver::Receiver(double sample_rate, double centre_hz, int antennas)
{
    check_receiver_limits(sample_rate, centre_hz, antennas);
    state_ = std::make_unique<State>(sample_rate, centre_hz, antennas);
}

Receiver::~Receiver() = default;

void Receiver::process(const Complex* const* antennas, std::size_t count, std::vector<Burst>& found)
{
    State& s = *state_;
    const std::size_t block = s.block;
    for (std::size_t done = 0; done < count;) {
        const std::size_t held = s.partial[0].size(), step = std::min(block - held, count - done);
        for (int antenna = 0; antenna < s.antennas; ++antenna) {
            const Complex* samples = antennas[antenna] + done;
            Samples& partial = s.partial[antenna];
            if (step < block) {
                partial.insert(partial.end(), samples, samples + step);
                samples = partial.data();
            }
            if (held + step == block) {
                s.channelise(antenna, samples, block);
                partial.clear();
            }
        }
        if (held + step == block)
            s.find_bursts(found);
        done += step;
    }
}

void Receiver::flush(std::vector<Burst>& found) { retune(state_->centre_hz, found); }

void Receiver::retune(double centre_hz, std::vector<Burst>& found)
{
    State& s = *state_;
    const double now_s = s.stream->start_s + (s.stream->samples + s.partial[0].size()) / s.rate;
    s.finish(found);
    s.centre_hz = centre_hz;
    s.start(now_s);
}

InputTotals Receiver::input_totals() const
{
    InputTotals totals;
    for (const InputMonitor& monitor : state_->monitors)
        totals += monitor.totals();
    return totals;
}

std::optional<double> Receiver::noise_dbfs() const
{
    auto& finders = state_->stream->finders;
    const float density = finders.empty() ? 0 : finders[0].stream().noise_density();
    return density > 0 ? std::optional(10 * std::log10(density / samples_per_bit)) : std::nullopt;
}

std::optional<double> Receiver::ppm() const
{
    if (!state_->tuner.ships())
        return std::nullopt;
    return state_->tuner.hz() / 162;
}

} // namespace gr::sparseais::ais
